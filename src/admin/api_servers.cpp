#include <set>

#include "api.h"
#include "callgate/policy/pattern.h"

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

}  // namespace

json::Tree treatment_json(const policy::Treatment& treatment) {
  std::vector<std::string> effects;
  for (std::size_t i = 0; i < treatment.effects.size(); ++i) {
    if (treatment.effects[i]) effects.emplace_back(policy::Treatment::kEffects.at(i));
  }
  if (effects.empty()) effects.emplace_back("allowed");
  const auto rule_json = [](const policy::Step& rule) {
    return json::Tree{{"rule", rule.rule}, {"place", rule.where()}, {"what", rule.why}};
  };
  return {{"effects", effects}, {"rules", json::array_of(treatment.rules, rule_json)}};
}

json::Tree list_servers(Request& request) {
  const View& view = request.view;
  json::Tree servers = json::Tree::array();
  for (std::size_t i = 0; i < view.servers.size(); ++i) {
    const config::Server& server = view.config->servers.at(i);
    const std::string path = server.route.empty() ? "/mcp" : "/mcp/" + server.route;
    servers.push_back({{"name", server.gate.name},
                       {"url", json::text_or_null(view.public_url.empty() ? "" : view.public_url + path)},
                       {"upstream", describe_upstream(server.upstream)},
                       {"health", view.servers[i].health},
                       {"failures", view.servers[i].failures},
                       {"requests", view.servers[i].requests},
                       {"shadow", server.policy->has_shadow},
                       {"policy", server.policy->files.front().path}});
  }
  return servers;
}

json::Tree list_tools(Request& request) {
  constexpr std::array<std::string_view, 2> kTruths{"false", "true"};
  const config::Server& server = request.server();
  const auto scan = request.context.inventory.scan(server, *request.apart,
                                                   request.choice("fresh", kTruths) == 1, request.stop);
  catalog::Record record =
      scan->record ? *scan->record : catalog::Record{.tools = tools_named_by(*server.policy)};
  json::Tree tools = json::Tree::array();
  for (const catalog::Tool& tool : record.tools) {
    const auto treatment = policy::Treatment::of(*server.policy, tool.name);
    using Effect = policy::Treatment::Effect;
    if (!treatment.has(Effect::hidden) && !treatment.has(Effect::not_listed))
      record.tokens_after += estimate_tokens(tool);
    tools.emplace_back(tool_json(tool))["treatment"] = treatment_json(treatment);
  }
  return {{"scanned", format_instant(scan->time)},
          {"error", json::text_or_null(scan->error)},
          {"record", scan->record ? summary_json(record) : nullptr},
          {"tools", std::move(tools)}};
}

}  // namespace callgate::admin
