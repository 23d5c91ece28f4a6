#include "tool_fetch.h"

#include "callgate/json/spans.h"

namespace callgate::gate {

ToolFetch::ToolFetch(Gate& gate, const Request& call, std::string version, Done done)
    : gate_(gate), messages_(std::move(version), call.session.value_or("")), done_(std::move(done)) {
  messages_.act_for(call);
  ask(std::nullopt);
}

void ToolFetch::ask(const std::optional<std::string>& cursor) {
  // No client would choose such an id.
  const auto id = mcp::Id::from_text(json::quote("callgate-" + gate_.context().recorder.new_id()));
  page_.emplace(gate_.loop(), gate_.upstream(), messages_.list("tools/list", id, cursor),
                std::chrono::ceil<Duration>(std::max(deadline_ - gate_.loop().now(), {})),
                gate_.settings().max_message, lease_.sibling(),
                [this](const OwnExchange::Answer& page) { on_page(page); });
}

void ToolFetch::on_page(const OwnExchange::Answer& page) {
  const std::string next = json::unquote(json::find_span(page.result, {"nextCursor"}));
  for (const auto tool : json::element_spans(json::find_span(page.result, {"tools"})))
    result_.tools.emplace_back(tool);
  size_ += page.result.size();
  if (page.result.empty()) {
    result_.failure = {page.status, page.failure};
  } else if (size_ > gate_.settings().max_message || !lease_.cover(size_)) {
    result_.failure = {.message = "it is too large to hold"};
  } else if (!next.empty() && (++pages_ == kMostPages || gate_.loop().now() > deadline_)) {
    result_.failure = {.message = "it does not end"};
  } else if (!next.empty()) {
    ask(next);
    return;
  }
  std::exchange(done_, nullptr)(Result(std::move(result_)));
}

}  // namespace callgate::gate
