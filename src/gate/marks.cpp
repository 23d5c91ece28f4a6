#include "callgate/gate/marks.h"

#include <nlohmann/json.hpp>

#include "callgate/json/writer.h"

namespace callgate::gate {
namespace {

constexpr const char* kMarkedCollection = "marked";

std::string marks_collection(const std::string& caller_id) {
  return "marks " + caller_id;
}

}  // namespace

store::Get StoredMark::callers() {
  return {kMarkedCollection};
}

store::Put StoredMark::to_enlist(const identity::Caller& caller) {
  return {kMarkedCollection, caller.id, caller.name, policy::kLongestMark};
}

store::Get StoredMark::those_of(const identity::Caller& caller) {
  return {marks_collection(caller.id)};
}

std::vector<store::Put> StoredMark::to_leave(const std::vector<policy::Mark>& marks,
                                             const identity::Caller& caller, std::string_view server,
                                             std::string_view by) {
  std::vector<store::Put> puts;
  if (!marks.empty()) puts.push_back(to_enlist(caller));
  for (const policy::Mark& mark : marks)
    puts.push_back({marks_collection(caller.id), mark.name,
                    json::Members().text("server", server).text("by", by).object(), mark.life});
  return puts;
}

std::vector<StoredMark> StoredMark::list(store::Store& store) {
  std::vector<StoredMark> marks;
  for (const store::Item& caller : store.run_or_throw(callers()).items) {
    for (const store::Item& item : store.run_or_throw(store::Get{marks_collection(caller.key)}).items) {
      const auto field = [&item](std::string_view key) {
        return json::unquote(json::find_span(item.value, {key}));
      };
      marks.push_back({caller.key, caller.value, item.key, field("server"), field("by"), item.expires});
    }
  }
  std::ranges::sort(marks, {}, [](const StoredMark& each) { return std::tie(each.caller, each.mark); });
  return marks;
}

store::Put StoredMark::to_clear() const {
  return {marks_collection(caller_id), mark};
}

json::Tree StoredMark::to_json() const {
  return {{"caller", caller},
          {"mark", mark},
          {"server", server},
          {"by", by},
          {"expires", TimeZone().format(expires)}};
}

}  // namespace callgate::gate
