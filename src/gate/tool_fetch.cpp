#include "tool_fetch.h"

#include "callgate/json/spans.h"

namespace callgate::gate {

std::shared_ptr<ToolFetch> ToolFetch::join(Gate& gate, const Request& call, const Party& party,
                                           std::string version, Waiter& waiter) {
  std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", party.session, call.session.value_or(""), version,
                                call.headers.find("Authorization").value_or(""), party.caller->id);
  ToolFetch*& known = gate.tool_fetches()[key];
  auto fetch = known != nullptr
                   ? known->shared_from_this()
                   : std::make_shared<ToolFetch>(gate, std::move(key), call, party, std::move(version));
  known = fetch.get();
  fetch->waiters_.push_back(waiter);
  return fetch;
}

ToolFetch::ToolFetch(Gate& gate, std::string key, const Request& call, const Party& party,
                     std::string version)
    : gate_(gate),
      key_(std::move(key)),
      call_{.headers = call.headers,
            .caller = call.caller,
            .credentials = call.credentials,
            .address = call.address,
            .has_mirror = call.has_mirror},
      session_(party.session),
      messages_(std::move(version), call.session.value_or("")),
      lease_(call.caller->account_in(gate.budget())) {
  messages_.act_for(call_);
  ask(std::nullopt);
}

ToolFetch::~ToolFetch() {
  gate_.tool_fetches().erase(key_);
}

void ToolFetch::ask(const std::optional<std::string>& cursor) {
  page_.emplace(
      gate_.loop(), gate_.upstream(), messages_.list("tools/list", gate_.context().new_request_id(), cursor),
      std::chrono::ceil<Duration>(std::max(deadline_ - gate_.loop().now(), {})), gate_.settings().max_message,
      lease_.sibling(), [this](OwnExchange::Answer page) { on_page(std::move(page)); });
}

void ToolFetch::on_page(OwnExchange::Answer page) {
  const std::string next = json::unquote(json::find_span(page.result, {"nextCursor"}));
  size_ += page.result.size();
  pages_.push_back(std::move(page.result));
  if (pages_.back().empty()) {
    finish({.failure = Failure{page.status, page.failure}});
  } else if (size_ > gate_.settings().max_message || !lease_.cover(size_)) {
    finish({.failure = Failure{.message = "it is too large to hold"}});
  } else if (!next.empty() && (pages_.size() == kMostPages || gate_.loop().now() > deadline_)) {
    finish({.failure = Failure{.message = "it does not end"}});
  } else if (!next.empty()) {
    ask(next);
  } else {
    std::vector<mcp::ListPage::Entry> entries;
    for (const std::string& result : pages_) {
      for (const auto tool : json::element_spans(json::find_span(result, {"tools"})))
        entries.push_back({json::unquote(json::find_span(tool, {"name"})), tool});
    }
    const Party party{gate_.name(), call_.caller.get(), session_, call_.address};
    finish({gate_.shared().catalog.note(party, entries, party.files(*gate_.policy(), policy::Mode::either),
                                        true, gate_.loop().now())});
  }
}

void ToolFetch::finish(const Result& result) {
  const auto alive = shared_from_this();
  gate_.tool_fetches().erase(std::exchange(key_, {}));
  while (auto* waiter = pop<Waiter>(waiters_)) waiter->on_tools(result);
}

}  // namespace callgate::gate
