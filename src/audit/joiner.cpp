#include "callgate/audit/joiner.h"

#include "callgate/json/spans.h"

namespace callgate::audit {

void Joiner::take(std::string_view line, json::Value record, Filter::Call call) {
  const std::string id(record["id"].string());
  if (const auto ended = awaited_.extract(record["type"].string() == "result" ? id : "")) {
    Buffered& decision = *ended.mapped();
    const std::string ending = json::without(
        line, {"v", "chain", "seq", "time", "type", "id", "prev", "hash", "keyed", "continues"});
    decision.line.back() = ',';
    decision.line.append(ending, 1);
    decision.awaited_id.clear();
    size_ += ending.size() - 1;
  } else {
    Buffered& added = buffered_.emplace_back(std::string(line), std::move(call));
    if (has_run(record) && !id.empty() && awaited_.emplace(id, &added).second) added.awaited_id = id;
    size_ += line.size();
  }
  while (!buffered_.empty() && (buffered_.front().awaited_id.empty() || size_ > kMostBuffered)) emit_first();
}

void Joiner::flush() {
  while (!buffered_.empty()) emit_first();
}

void Joiner::emit_first() {
  const Buffered& first = buffered_.front();
  emit_(first.line, first.call);
  awaited_.erase(first.awaited_id);
  size_ -= first.line.size();
  buffered_.pop_front();
}

}  // namespace callgate::audit
