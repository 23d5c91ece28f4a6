#include "callgate/admin/access.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "callers.h"
#include "callgate/base/unicode.h"
#include "callgate/gate/party.h"
#include "callgate/insight/lint.h"
#include "callgate/policy/pattern.h"

namespace callgate::admin {
namespace {

using identity::Caller;

/// Works out terms once for all callers who must get the same.
class TermsCache {
 public:
  explicit TermsCache(std::string tool) : tool_(std::move(tool)) {}

  std::shared_ptr<const std::vector<policy::Terms>> terms_of(const Caller& caller,
                                                             const config::Server& server) {
    const policy::Policy& policy = *server.policy;
    const bool is_known = caller.kind != Caller::Kind::jwt;
    const bool reads_name = reads_caller_name(&policy) || reads_caller_name(caller.narrowing.get());
    const std::string key =
        fmt::format("{} {} {}", reads_name ? caller.name : "", caller.narrowing ? caller.narrowing->hash : "",
                    is_known ? json::list(caller.roles, json::quote) : server.route);
    auto& known = terms_[{&policy, key}];
    if (known) return known;
    auto terms = terms_for(policy, gate::Party{.caller = &caller}.as_seen_by_policy(), is_known, tool_);
    for (policy::Terms& each : terms) {
      if (is_known || server.access.roles.empty()) break;
      each.kind = std::max(each.kind, policy::Terms::Kind::under_conditions);
      each.details.insert(each.details.begin(),
                          "the server is only for the roles " + text::join(server.access.roles, ", "));
    }
    return known = std::make_shared<std::vector<policy::Terms>>(std::move(terms));
  }

 private:
  bool reads_caller_name(const policy::Policy* policy) {
    if (policy == nullptr) return false;
    const auto [known, is_new] = reads_name_.try_emplace(policy);
    if (is_new) known->second = policy::reads_caller_name(*policy);
    return known->second;
  }

  std::string tool_;
  std::map<const policy::Policy*, bool> reads_name_;
  std::map<std::pair<const policy::Policy*, std::string>, std::shared_ptr<const std::vector<policy::Terms>>>
      terms_;
};

}  // namespace

std::vector<Access> list_access(const config::Config& config, store::Store* store, const AccessQuery& query) {
  const auto or_any = [](const std::string& pattern) { return pattern.empty() ? "*" : pattern; };
  TermsCache cache(or_any(query.tool));
  std::vector<Access> all;
  for (const Caller& caller : callers_matching(config, store, or_any(query.caller))) {
    for (const config::Server& server : config.servers) {
      const std::string& name = server.gate.name;
      if (!policy::matches(or_any(query.server), name) ||
          (caller.kind != Caller::Kind::jwt && !caller.may_use(name, server.access.roles)))
        continue;
      if (auto tools = cache.terms_of(caller, server); !tools->empty())
        all.push_back({caller.name, name, std::move(tools)});
    }
  }
  return all;
}

json::Members terms_members(const policy::Terms& terms) {
  return json::Members()
      .text("tool", terms.tool)
      .text("terms", policy::Terms::kKinds.at(static_cast<std::size_t>(terms.kind)))
      .texts("details", terms.details);
}

insight::Surroundings surroundings_of(const config::Config& config, store::Store* store) {
  insight::Surroundings around{.marks = std::set<std::string>()};
  for (const config::Server& server : config.servers)
    insight::add_marks_set_by(*server.policy, *around.marks);
  const auto callers = callers_matching(config, store, "*");
  for (const Caller& caller : callers) {
    if (caller.narrowing) insight::add_marks_set_by(*caller.narrowing, *around.marks);
  }
  // A JWT may bring any role, and a store without grants is not the one in use.
  if (config.auth.issuers.empty() &&
      (!config.auth.grants || std::ranges::count(callers, Caller::Kind::grant, &Caller::kind) > 0)) {
    around.roles.emplace();
    for (const Caller& caller : callers) around.roles->insert(caller.roles.begin(), caller.roles.end());
  }
  return around;
}

std::vector<document::Diagnostic> lint_config(const config::Config& config, store::Store* store) {
  const insight::Surroundings around = surroundings_of(config, store);
  std::set<const policy::Policy*> seen;
  std::vector<document::Diagnostic> all;
  for (const config::Server& server : config.servers) {
    document::Report report(config.path);
    insight::lint_roles(server.access.roles, server.roles_place, around, report);
    auto found = report.diagnostics();
    if (seen.insert(server.policy.get()).second)
      std::ranges::copy(insight::lint(*server.policy, around), std::back_inserter(found));
    std::ranges::copy_if(found, std::back_inserter(all),
                         [&all](const auto& each) { return std::ranges::count(all, each) == 0; });
  }
  return all;
}

}  // namespace callgate::admin
