#include "listing.h"

#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/os/log.h"
#include "callgate/router/renaming.h"
#include "link.h"

namespace callgate::router {

Listing::Listing(Link& link, const mcp::ListKind& kind)
    : link_(link), kind_(kind), page_(link), retry_(link.loop(), [this] { try_again(); }) {}

void Listing::await(EntriesWaiter& waiter) {
  if (late_) {
    waiter.wake(late_);
  } else {
    waiters_.push_back(waiter);
  }
  fetch();
}

void Listing::fetch() {
  if (page_.is_under_way()) return;
  retry_.cancel();
  began_ = link_.loop().now();
  fetched_ = std::make_shared<Entries>(Entries{.lease = Lease(link_.account())});
  cursor_.clear();
  pages_ = 0;
  page_.send(kind_.method, "{}", [this](const Response& page) { on_page(page); });
}

void Listing::on_page(const Response& page) {
  json::Reader& reader = link_.context().reader;
  const bool is_readable = !page.result.empty() && reader.well_formed(page.result);
  reader.shrink();
  if (!is_readable) {
    // A server need not have this list, and a policy may refuse it.
    const int code = page.error_code();
    if (page.is_refusal() && code != mcp::kInternalError && code != 0) {
      finish(std::move(fetched_));
      return;
    }
    if (!std::exchange(has_failed_, true) && link_.is_allowed())
      log::warn("{} of {} failed for {}: {}", kind_.method, link_.server().name,
                link_.client().sender->caller->name,
                text::quote(page.result.empty() ? page.error_message() : "the answer is not JSON"));
    finish(nullptr);
    return;
  }
  const auto next = json::find_span(page.result, {"nextCursor"});
  const bool has_more = !json::unquote(next).empty() && std::exchange(cursor_, next) != next;
  if (!add(page.result) || (has_more && ++pages_ == kMostPages)) {
    log::warn("{} of {} is too long, so its end is left out", kind_.method, link_.server().name);
  } else if (has_more) {
    page_.send(kind_.method, json::with({}, "cursor", next), [this](const Response& more) { on_page(more); });
    return;
  }
  finish(std::move(fetched_));
}

/// False if there is no room for them.
bool Listing::add(std::string_view result) {
  const gate::Gate* gate = link_.gate();
  fetched_->size += result.size();
  if (gate == nullptr || fetched_->size > gate->settings().max_message ||
      !fetched_->lease.cover(fetched_->size))
    return false;
  if (pages_ == 0) cut_names_.clear();
  if (kind_.list == mcp::List::tools && !link_.has_session())
    param_headers_.learn(json::with({}, "result", result));
  if (!link_.client().group->merges) return true;
  const Names& names = link_.server().names;
  for (const auto entry : json::element_spans(json::find_span(result, {kind_.key}))) {
    const auto name = json::find_span(entry, {kind_.name_key});
    // Some clients reject a list that has a name twice.
    if (!name.starts_with('"') || !seen_.insert(json::unquote(name)).second) continue;
    fetched_->all.push_back(shown_entry(entry, kind_, names));
    if (kind_.name_key != "name") continue;
    std::string own = json::unquote(name);
    if (std::string shown = names.name(own); Names::may_be_cut(shown))
      cut_names_.emplace(std::move(shown), std::move(own));
  }
  return true;
}

void Listing::finish(const std::shared_ptr<const Entries>& entries) {
  fetched_.reset();
  seen_ = {};
  if (!entries) {
    retry_.set(back_off_.next());
  } else {
    is_known_ = true;
    has_failed_ = false;
    back_off_.reset();
  }
  const auto given = std::exchange(late_, link_.loop().now() >= due() ? entries : nullptr);
  if (entries &&
      (std::exchange(was_missed_, false) ? !entries->all.empty() : given && given->all != entries->all))
    link_.events.announce(kind_.list);
  wake_all(waiters_, entries);
}

void Listing::try_again() {
  if (!was_missed_) return;
  if (link_.events.is_watched() && link_.is_allowed()) {
    fetch();
  } else {
    retry_.set(back_off_.next());
  }
}

void Listing::note_missed() {
  if (!std::exchange(was_missed_, true) && page_.is_under_way())
    log::warn("{} has not answered {} within {}, so it is left out until it does", link_.server().name,
              kind_.method, format_duration(kLongestWait));
}

void Listing::forget() {
  is_known_ = false;
  late_.reset();
}

std::optional<std::string> Listing::own_name(const std::string& shown) const {
  const auto found = cut_names_.find(shown);
  return found != cut_names_.end() ? std::optional(found->second) : std::nullopt;
}

void Listing::add_param_headers(Headers& headers, std::string_view params) const {
  if (param_headers_.empty()) return;
  json::Reader& reader = link_.context().reader;
  param_headers_.add_to(headers, reader.read(params).root);
  reader.shrink();
}

}  // namespace callgate::router
