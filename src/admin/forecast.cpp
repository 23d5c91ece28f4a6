#include "callgate/admin/forecast.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "callers.h"
#include "callgate/identity/grant.h"

namespace callgate::admin {
namespace {

std::vector<std::string> roles_that_open(const config::Server& server) {
  std::set<std::string> roles(server.access.roles.begin(), server.access.roles.end());
  for (const policy::File& file : server.policy->files) {
    for (const auto* entries : {&file.entries, &file.for_all_tools}) {
      for (const policy::ToolEntry& entry : *entries) roles.insert(entry.roles.begin(), entry.roles.end());
    }
  }
  return {roles.begin(), roles.end()};
}

bool has_narrower_grant(const config::Config& config, const config::Server& server, store::Store& store) {
  return config.auth.grants &&
         std::ranges::any_of(identity::Registry(store).list(), [&server](const auto& entry) {
           return !entry.grant.policy.empty() && entry.grant.caller().may_use(server.gate.name, {});
         });
}

}  // namespace

Forecast::Forecast(const config::Server& server, const policy::Policy& policy, store::Store* store)
    : server_(server), policy_(policy), live_{server.gate.name, server.gate.terms, store} {
  if (store == nullptr) return;
  for (const store::Pause& pause : store->run_or_throw(store::PollRequest()).pauses)
    live_.pauses.emplace_back(pause);
}

Forecast::Forecast(const config::Config& config, const config::Server& server, const policy::Policy& policy,
                   store::Store* store, identity::Caller caller)
    : Forecast(server, policy, store) {
  caller_ = find_caller(config, store, std::move(caller));
}

Forecast Forecast::for_name(const config::Config& config, const config::Server& server, store::Store& store,
                            const std::string& name) {
  Forecast forecast(server, *server.policy, &store);
  if (!name.empty()) forecast.caller_ = find_caller(config, &store, {.name = name});
  if (!name.empty() && forecast.caller_.kind != identity::Caller::Kind::jwt) return forecast;

  // No real caller has the empty id, so it starts with no counts and no marks.
  forecast.caller_ = {.name = name, .roles = roles_that_open(server), .kind = identity::Caller::Kind::jwt};
  forecast.is_known_ = false;
  const auto is_of_caller = [](const approval::Pause& pause) { return pause.key.starts_with("caller "); };
  forecast.tells_callers_apart_ = !server.access.roles.empty() || server.accounts ||
                                  !server.upstream.per_caller.empty() ||
                                  std::ranges::any_of(forecast.live_.pauses, is_of_caller) ||
                                  (name.empty() && has_narrower_grant(config, server, store));
  return forecast;
}

insight::Verdict Forecast::of_call(insight::DryCall call) const {
  if (!caller_.may_use(server_.gate.name, server_.access.roles))
    return {.refusal = policy::Refusal{policy::Code::denied, "auth",
                                       fmt::format("{} may not use the server {}, and would get 403.",
                                                   caller_.name, server_.gate.name)},
            .unknowns = {call.unknown}};
  call.caller = caller_;
  call.unknown |= policy::Unknowns::just(policy::Unknowns::Fact::definition);
  return insight::Verdict::on(policy_, call, live_);
}

insight::Verdict Forecast::of_tool(const std::string& tool, bool is_pattern) const {
  using policy::Unknowns;
  using enum Unknowns::Fact;
  auto unknown = Unknowns::just(arguments) | Unknowns::just(session);
  if (is_pattern) unknown |= Unknowns::just(name);
  if (!is_known_) unknown |= Unknowns::just(caller);
  json::Reader reader;
  insight::Verdict verdict =
      of_call({.tool = tool, .args = reader.read("{}").root, .time = wall_clock(), .unknown = unknown});
  if (tells_callers_apart_) verdict.unknowns.decisive |= Unknowns::just(caller);
  return verdict;
}

}  // namespace callgate::admin
