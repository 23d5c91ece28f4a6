#include "limits_in_force.h"

#include <algorithm>

#include "callgate/identity/grant.h"

namespace callgate::admin {
namespace {

std::string without_owner(const gate::CounterKey& key) {
  return json::dump({key.server, key.file, key.tool, key.name, key.guard, key.window, key.scope});
}

}  // namespace

LimitsInForce::LimitsInForce(const config::Config& config, store::Store& store) {
  const auto grant_policies = identity::Registry(store).policies();
  for (const config::Server& server : config.servers) {
    add(*server.policy, *servers_.insert(server.gate.name).first);
    for (const auto& [caller, policy] : grant_policies) {
      if (policy) add(*policy, server.gate.name);
    }
  }
}

void LimitsInForce::add(const policy::Policy& policy, std::string_view server) {
  for (const policy::File& file : policy.files) {
    for_each_rule(file, [&](const policy::ToolEntry& /*entry*/, const policy::Rule& rule) {
      for (const policy::Limit& limit : rule.limits) {
        const auto key = gate::CounterKey::parse(gate::CounterKey::of(*limit.counter, {server}));
        const std::string counter = without_owner(key.value_or(gate::CounterKey()));
        if (!file.shadow) enforced_.insert(counter);
        Amount& most = limits_[counter].try_emplace(rule.name, limit.most()).first->second;
        most = std::min(most, limit.most());
      }
    });
  }
}

bool LimitsInForce::has_dropped(const gate::LiveCounter& counter) const {
  return servers_.contains(counter.key.server) && !limits_.contains(without_owner(counter.key));
}

bool LimitsInForce::is_in_shadow(const gate::LiveCounter& counter) const {
  const std::string key = without_owner(counter.key);
  return limits_.contains(key) && !enforced_.contains(key);
}

Amount LimitsInForce::most_for(const gate::LiveCounter& counter) const {
  const auto found = limits_.find(without_owner(counter.key));
  if (found == limits_.end()) return counter.record.most;
  const ByRule& rules = found->second;
  const auto same = rules.find(counter.record.rule);
  return (same != rules.end() ? same : std::ranges::min_element(rules, {}, &ByRule::value_type::second))
      ->second;
}

}  // namespace callgate::admin
