#include "callgate/gate/live_counter.h"

#include <algorithm>
#include <optional>

namespace callgate::gate {

std::vector<LiveCounter> LiveCounter::list(store::Store& store) {
  std::vector<LiveCounter> counters;
  std::string cursor;
  do {
    store::Outcome page = store.run_or_throw(store::List{cursor});
    for (const store::Record& each : page.records) {
      if (auto parsed = CounterKey::parse(each.key))
        counters.push_back({std::move(*parsed), each, each.count.ends - page.now});
    }
    cursor = std::move(page.cursor);
  } while (!cursor.empty());
  std::sort(counters.begin(), counters.end(),
            [](const LiveCounter& a, const LiveCounter& b) { return a.record.key < b.record.key; });
  // Redis may list a key twice.
  const auto is_same = [](const LiveCounter& a, const LiveCounter& b) {
    return a.record.key == b.record.key;
  };
  counters.erase(std::unique(counters.begin(), counters.end(), is_same), counters.end());
  return counters;
}

json::Members LiveCounter::to_json() const {
  json::Members members;
  members.text("server", key.server).text("file", key.file).text("tool", key.tool).text("counter", name());
  members.text("rule", record.rule).text("window", key.window).text("scope", key.scope);
  members.text("caller", record.caller).text("holder", key.owner);
  return members.raw("used", record.count.value.to_string())
      .raw("max", is_bounded() ? record.most.to_string() : "null")
      .text("resets", TimeZone().format(record.count.ends));
}

}  // namespace callgate::gate
