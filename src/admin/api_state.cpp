/// Pauses and counters.
#include <algorithm>

#include "api.h"
#include "callgate/approval/pause.h"
#include "callgate/approval/request.h"
#include "callgate/base/crypto.h"
#include "callgate/gate/live_counter.h"
#include "callgate/gate/marks.h"
#include "callgate/gate/stored_memory.h"
#include "limits_in_force.h"

namespace callgate::admin {
namespace {

constexpr std::size_t kMostShown = 1000;

double fullness_of(const gate::LiveCounter& counter) {
  const double most = std::stod(counter.record.most.to_string());
  return most > 0 ? std::stod(counter.record.count.value.to_string()) / most : 1;
}

}  // namespace

std::string id_of_key(std::string_view key) {
  return crypto::to_hex(crypto::sha256(key).substr(0, 12));
}

json::Tree make_pause(Request& request) {
  const std::string target = request.required("target");
  const auto kind = target.substr(0, target.find(' '));
  const auto name = target.substr(std::min(kind.size() + 1, target.size()));
  const bool names_one = (kind == "server" || kind == "caller") && !name.empty() && name != "*";
  if (target != "all" && (!names_one || target.size() > approval::kLongestNote))
    request.refuse("target", "`all`, `server NAME` or `caller NAME`");
  if (kind == "server" && request.find_server(name) == nullptr)
    request.refuse("target", "one of the servers that /api/servers lists");
  const approval::Pause pause(target, request.user.name, wall_clock(), request.note());
  request.context.store.run_or_throw(pause.stored());
  request.record(pause.audit_record(true));
  return json::Tree::object();
}

json::Tree lift_pause(Request& request) {
  const approval::Pause pause(request.required("target"), request.user.name, wall_clock(), "");
  const auto pauses = request.context.store.run_or_throw(store::PollRequest()).pauses;
  if (std::ranges::count(pauses, pause.key, &store::Pause::key) == 0)
    throw Problem(404, "that is not paused; /api/overview lists what is");
  request.check_recordable();
  request.context.store.run_or_throw(store::Pause{pause.key});
  request.record(pause.audit_record(false));
  return json::Tree::object();
}

json::Tree list_limits(Request& request) {
  store::Store& store = request.context.store;
  auto counters = gate::LiveCounter::list(store);
  const LimitsInForce limits(*request.view.config, store, counters);
  std::erase_if(counters,
                [&limits](const gate::LiveCounter& counter) { return limits.has_dropped(counter); });
  for (gate::LiveCounter& counter : counters) counter.record.most = limits.most_for(counter);
  std::vector<std::pair<double, const gate::LiveCounter*>> fullest;
  fullest.reserve(counters.size());
  for (const gate::LiveCounter& counter : counters) fullest.emplace_back(-fullness_of(counter), &counter);
  std::ranges::sort(fullest);
  fullest.resize(std::min(kMostShown, fullest.size()));
  auto marks = gate::StoredMark::list(store);
  marks.resize(std::min(kMostShown, marks.size()));
  auto memories = gate::StoredMemory::list(store);
  memories.resize(std::min(kMostShown, memories.size()));
  const auto with_caller_id = [](const auto& each) {
    json::Tree fields = each.to_json();
    fields["caller_id"] = each.caller_id;
    return fields;
  };
  json::Tree shown = json::Tree::array();
  for (const auto& [fullness, counter] : fullest)
    shown.emplace_back(counter->to_json())
        .update({{"id", id_of_key(counter->record.key)},
                 {"budget", counter->key.is_budget()},
                 {"shadow", limits.is_in_shadow(*counter)}});
  return {{"now", format_instant(store.run_or_throw(store::PollRequest()).now)},
          {"open", counters.size()},
          {"counters", std::move(shown)},
          {"marks", json::array_of(marks, with_caller_id)},
          {"memories", json::array_of(memories, with_caller_id)}};
}

json::Tree reset_limit(Request& request) {
  for (const gate::LiveCounter& counter : gate::LiveCounter::list(request.context.store)) {
    if (id_of_key(counter.record.key) != request.parameters.front()) continue;
    request.check_recordable();
    request.context.store.run_or_throw(store::Reset{{counter.record.key}});
    auto record = audit::record("admin")
                      .text("action", "reset")
                      .text("counter", counter.name())
                      .text("by", request.user.name);
    request.record(record.text("server", counter.key.server)
                       .text_if_any("caller", counter.key.owner.empty() ? "" : counter.record.caller));
    return json::Tree::object();
  }
  throw Problem(404, "there is no such counter; its window may have ended");
}

}  // namespace callgate::admin
