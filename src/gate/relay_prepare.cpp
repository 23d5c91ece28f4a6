#include "exchange.h"
#include "relay.h"

/// How a relay gets ready for a message whose inspection takes the store, or much CPU.
namespace callgate::gate {
namespace {

constexpr std::size_t kTasksAtOnce = 256;

}  // namespace

bool Relay::needs_time(std::string_view message) const {
  constexpr std::size_t kLargeToScreen = 8 * kKiB;
  constexpr std::size_t kLargeList = 128 * kKiB;
  if (filtered_list() == only(mcp::List::tasks)) return !text::trim(message).empty();
  const bool is_read = needs_.screens || needs_.screens_answer || needs_.reads_answer || needs_.observes;
  return message.size() > (is_read ? kLargeToScreen : kLargeList) && (is_read || filtered_list().any());
}

void Relay::prepare(std::string_view message) {
  exchange_.suspension.begin(exchange_.shared_from_this());
  prepared_ = std::make_unique<Prepared>();
  regulate();
  if (filtered_list() == only(mcp::List::tasks)) {
    look_up_tasks(tasks_listed_in(message));
    return;
  }
  if (info_.is_endless()) filter_.adopt(exchange_.gate.policy());
  mcp::Outline outline = mcp::Outline::of(message);
  const bool is_answer = inspector_.is_reply(outline);
  exchange_.suspension.run(
      exchange_.gate.context(), *exchange_.party.caller,
      [this, message, outline = std::move(outline), is_answer, now = exchange_.gate.loop().now()] {
        prepare_off_loop(message, outline, is_answer, now);
      },
      [this] { go_on(); });
}

/// It runs on the pool, and so reads only what does not change while the relay is suspended.
void Relay::prepare_off_loop(std::string_view message, const mcp::Outline& outline, bool is_answer,
                             net::Clock::time_point now) {
  if (outline.is_batch) return;
  if (needs_.screens || needs_.observes || info_.is_endless()) {
    const Screened& screened = prepared_->screened.emplace(filter_.screen(message, outline, is_answer));
    if (screened.is_unreadable || screened.dropped_for) return;
    if (screened.rewritten) message = *screened.rewritten;
  }
  if (!is_answer) return;
  if (filter_.followed() != nullptr) prepared_->digest = filter_.followed()->as_read(message);
  for (const mcp::ListKind& kind : mcp::kLists) {
    if (filtered_list() != only(kind.list) || !outline.has_result) continue;
    prepared_->listed = message;
    prepared_->filtered = filter_.filter_list(message, kind, exchange_.gate.shared().catalog, now);
  }
}

/// The store is asked about the tasks that the server has listed, and not for all of the caller's.
void Relay::look_up_tasks(std::vector<std::string> ids) {
  const auto some = ids.end() - static_cast<std::ptrdiff_t>(std::min(ids.size(), kTasksAtOnce));
  store::Get get = TaskQuery::for_ids({some, ids.end()}, exchange_.party);
  ids.erase(some, ids.end());
  exchange_.gate.context().store.ask(
      std::move(get), [this, alive = exchange_.shared_from_this(),
                       ids = std::move(ids)](const store::Outcome& outcome) mutable {
        for (const store::Item& task : outcome.items) filter_.note_own_task(task.key);
        if (outcome.status != store::Outcome::Status::done && !exchange_.is_finished())
          fail({503, "tasks cannot be looked up just now; retry shortly, or tell the operator"});
        if (ids.empty() || exchange_.is_finished()) {
          exchange_.suspension.end([this] { go_on(); });
        } else {
          look_up_tasks(std::move(ids));
        }
      });
}

void Relay::go_on() {
  inspector_.resume();
  prepared_.reset();
  regulate();
  send_list_change();
}

}  // namespace callgate::gate
