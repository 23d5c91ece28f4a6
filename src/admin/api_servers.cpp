#include <set>

#include "api.h"
#include "callgate/insight/mismatches.h"
#include "callgate/policy/pattern.h"
#include "live_server.h"

namespace callgate::admin {
namespace {

/// For want of the server's own list.
std::vector<catalog::Tool> tools_named_by(const policy::Policy& policy) {
  std::set<std::string_view> names;
  for (const policy::File& file : policy.files) {
    for (const policy::NameIndex* index : {&file.listed, &file.hidden}) {
      for (std::size_t i = 0; i < index->size() && names.size() < catalog::Record::kMostTools; ++i) {
        if (!policy::is_pattern(index->name(i))) names.insert(index->name(i));
      }
    }
  }
  std::vector<catalog::Tool> tools;
  std::transform(names.begin(), names.end(), std::back_inserter(tools), classify_name);
  return tools;
}

json::Tree url_of(const View& view, const std::string& route) {
  return json::text_or_null(
      view.public_url.empty() ? "" : view.public_url + (route.empty() ? "/mcp" : "/mcp/" + route));
}

/// Null for a server at a URL, which callgate does not run.
json::Tree sandbox_json(const upstream::Settings& settings) {
  if (!settings.is_command()) return nullptr;
  const os::Sandbox& sandbox = settings.launch.sandbox;
  const auto paths_json = [](const auto& paths) { return paths ? json::Tree(*paths) : nullptr; };
  return {{"on", sandbox.is_on},
          {"read", paths_json(sandbox.read)},
          {"write", paths_json(sandbox.write)},
          {"network", sandbox.network}};
}

std::string_view credentials_of(const config::Server& server) {
  if (server.accounts) return server.connects_accounts() ? "connected" : "exchanged";
  if (!server.upstream.per_caller.empty()) return "per_caller";
  return has_sign_in(server) ? "signed_in" : "fixed";
}

}  // namespace

json::Tree treatment_json(const policy::Treatment& treatment) {
  std::vector<std::string> effects;
  for (std::size_t i = 0; i < treatment.effects.size(); ++i) {
    if (treatment.effects[i]) effects.emplace_back(policy::Treatment::kEffects.at(i));
  }
  if (effects.empty()) effects.emplace_back("allowed");
  const auto rule_json = [](const policy::Treatment::Part& rule) {
    return json::Tree{{"rule", rule.rule},
                      {"place", rule.where()},
                      {"what", rule.why},
                      {"limits", rule.refusal == policy::Code::limit_exceeded}};
  };
  return {{"effects", effects}, {"rules", json::array_of(treatment.rules, rule_json)}};
}

json::Tree list_servers(Request& request) {
  const View& view = request.view;
  json::Tree servers = json::Tree::array();
  for (std::size_t i = 0; i < view.servers.size(); ++i) {
    const config::Server& server = view.config->servers.at(i);
    servers.push_back({{"name", server.gate.name},
                       {"url", url_of(view, server.route)},
                       {"upstream", describe_upstream(server.upstream)},
                       {"health", view.servers[i].metrics->health()},
                       {"failures", view.servers[i].metrics->failures()},
                       {"requests", view.servers[i].requests},
                       {"sandbox", sandbox_json(server.upstream)},
                       {"credentials", credentials_of(server)},
                       {"roles", server.access.roles},
                       {"shadow", server.policy->has_shadow},
                       {"policy", server.policy->files.front().path}});
  }
  return servers;
}

json::Tree list_groups(Request& request) {
  return json::array_of(request.view.config->groups, [&request](const router::GroupSettings& group) {
    return json::Tree{{"name", group.name},
                      {"url", url_of(request.view, group.name)},
                      {"servers", group.servers},
                      {"search", group.searches}};
  });
}

json::Tree list_tools(Request& request) {
  const config::Config& config = *request.view.config;
  const config::Server& server = request.server();
  const auto scan = scan_of(request, server, request.flag("fresh"));
  const std::string caller = request.text("caller", config.auth.any() ? "" : identity::kAnonymous.name);
  const Forecast forecast =
      informed(Forecast::for_name(config, server, request.context.store, caller), request, server);
  catalog::Record record =
      scan->record ? *scan->record : catalog::Record{.tools = tools_named_by(*server.policy)};
  json::Tree tools = json::Tree::array();
  for (const catalog::Tool& tool : record.tools) {
    const auto treatment = policy::Treatment::of(*server.policy, tool.name);
    const insight::Verdict verdict = forecast.of_tool(tool.name);
    using Effect = policy::Treatment::Effect;
    if (server.policy->files.front().shadow ||
        (!treatment.has(Effect::hidden) && !treatment.has(Effect::not_listed)))
      record.tokens_after += estimate_tokens(tool);
    tools.emplace_back(tool_json(tool))
        .update({{"treatment", treatment_json(treatment)}, {"now", verdict.summary_json()}});
  }
  const auto mismatches = scan->record ? insight::find_mismatches(*server.policy, scan->survey)
                                       : std::vector<document::Diagnostic>();
  return {{"scanned", format_instant(scan->time)},
          {"error", json::text_or_null(scan->error)},
          {"record", scan->record ? summary_json(record) : nullptr},
          {"in_shadow", server.policy->files.front().shadow},
          {"mismatches", diagnostics_json(mismatches)},
          {"tools", std::move(tools)}};
}

json::Tree list_tool_names(Request& request) {
  const config::Server& server = request.server();
  const auto scan = scan_of(request, server, false);
  const auto names = [](const std::vector<catalog::Tool>& tools) {
    return json::array_of(tools, [](const catalog::Tool& tool) { return tool.name; });
  };
  return {{"scanned", format_instant(scan->time)},
          {"names", scan->record ? names(scan->record->tools) : names(tools_named_by(*server.policy))}};
}

}  // namespace callgate::admin
