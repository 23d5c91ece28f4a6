#include "callgate/gate/live_counter.h"

#include <nlohmann/json.hpp>

#include <algorithm>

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
  const auto key = [](const LiveCounter& counter) { return std::string_view(counter.record.key); };
  std::ranges::sort(counters, {}, key);
  // Redis may list a key twice.
  counters.erase(std::ranges::unique(counters, {}, key).begin(), counters.end());
  return counters;
}

bool LiveCounter::is_called(std::string_view wanted) const {
  const std::string qualified = (key.tool == "*" ? "_global" : key.tool) + "." + name();
  return wanted == name() || wanted == record.rule || wanted == qualified || wanted == "state." + qualified;
}

json::Tree LiveCounter::to_json() const {
  return {{"server", key.server},
          {"file", key.file},
          {"tool", key.tool},
          {"counter", name()},
          {"rule", record.rule},
          {"window", key.window},
          {"scope", key.scope},
          {"caller", record.caller},
          {"holder", key.owner},
          {"used", json::verbatim(record.count.value.to_string())},
          {"max", is_bounded() ? json::verbatim(record.most.to_string()) : nullptr},
          {"resets", TimeZone().format(record.count.ends)}};
}

}  // namespace callgate::gate
