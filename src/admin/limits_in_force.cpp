#include "limits_in_force.h"

#include <algorithm>
#include <ranges>

#include "callgate/identity/grant.h"

namespace callgate::admin {

LimitsInForce::LimitsInForce(const config::Config& config, store::Store& store,
                             std::span<const gate::LiveCounter> counters) {
  std::set<std::string_view> counted_on;
  for (const gate::LiveCounter& counter : counters) {
    limits_.try_emplace(std::string(gate::CounterKey::without_owner(counter.record.key)));
    counted_on.insert(counter.key.server);
  }
  const auto grant_policies = identity::Registry(store).policies();
  for (const config::Server& server : config.servers) {
    const std::string& name = *servers_.insert(server.gate.name).first;
    if (!counted_on.contains(name) && !counted_on.contains(gate::CounterKey::kEveryServer)) continue;
    add(*server.policy, name);
    for (const auto& [caller, policy] : grant_policies) {
      if (policy) add(*policy, name);
    }
  }
}

void LimitsInForce::add(const policy::Policy& policy, std::string_view server) {
  for (const policy::File& file : policy.files) {
    for_each_rule(file, [&](const policy::ToolEntry& /*entry*/, const policy::Rule& rule) {
      for (const policy::Limit& limit : rule.limits) {
        const std::string key = gate::CounterKey::of(*limit.counter, {server});
        const auto found = limits_.find(gate::CounterKey::without_owner(key));
        if (found == limits_.end()) continue;
        found->second.is_enforced |= !file.shadow;
        Amount& most = found->second.by_rule.try_emplace(rule.name, limit.most()).first->second;
        most = std::min(most, limit.most());
      }
    });
  }
}

const LimitsInForce::Limits& LimitsInForce::limits_of(const gate::LiveCounter& counter) const {
  return limits_.at(std::string(gate::CounterKey::without_owner(counter.record.key)));
}

bool LimitsInForce::has_dropped(const gate::LiveCounter& counter) const {
  return servers_.contains(counter.key.server) && limits_of(counter).by_rule.empty();
}

bool LimitsInForce::is_in_shadow(const gate::LiveCounter& counter) const {
  const Limits& limits = limits_of(counter);
  return !limits.by_rule.empty() && !limits.is_enforced;
}

Amount LimitsInForce::most_for(const gate::LiveCounter& counter) const {
  const auto& rules = limits_of(counter).by_rule;
  if (rules.empty()) return counter.record.most;
  const auto same = rules.find(counter.record.rule);
  return same != rules.end() ? same->second : std::ranges::min(rules | std::views::values);
}

}  // namespace callgate::admin
