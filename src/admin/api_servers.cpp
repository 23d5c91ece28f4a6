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

json::Members treatment_json(const policy::Treatment& treatment) {
  std::vector<std::string> effects;
  for (std::size_t i = 0; i < treatment.effects.size(); ++i) {
    if (treatment.effects[i]) effects.emplace_back(policy::Treatment::kEffects.at(i));
  }
  if (effects.empty()) effects.emplace_back("allowed");
  const auto rule_json = [](const policy::Step& rule) {
    return json::Members().text("rule", rule.rule).text("place", rule.where()).text("what", rule.why);
  };
  return json::Members().texts("effects", effects).raw("rules", json::list(treatment.rules, rule_json));
}

std::string list_servers(Request& request) {
  const View& view = request.view;
  std::vector<json::Members> servers;
  for (std::size_t i = 0; i < view.servers.size(); ++i) {
    const config::Server& server = view.config->servers.at(i);
    const std::string path = server.route.empty() ? "/mcp" : "/mcp/" + server.route;
    json::Members& members = servers.emplace_back();
    members.text("name", server.gate.name)
        .text_or_null("url", view.public_url.empty() ? "" : view.public_url + path);
    members.text("upstream", describe_upstream(server.upstream)).text("health", view.servers[i].health);
    members.number("failures", view.servers[i].failures).number("requests", view.servers[i].requests);
    members.flag("shadow", server.policy->has_shadow).text("policy", server.policy->files.front().path);
  }
  return json::list(servers);
}

std::string list_tools(Request& request) {
  constexpr std::array<std::string_view, 2> kTruths{"false", "true"};
  const config::Server& server = request.server();
  const auto scan = request.context.inventory.scan(server, *request.apart,
                                                   request.choice("fresh", kTruths) == 1, request.stop);
  catalog::Record record =
      scan->record ? *scan->record : catalog::Record{.tools = tools_named_by(*server.policy)};
  const std::string tools = json::list(record.tools, [&](const catalog::Tool& tool) {
    const auto treatment = policy::Treatment::of(*server.policy, tool.name);
    using Effect = policy::Treatment::Effect;
    if (!treatment.has(Effect::hidden) && !treatment.has(Effect::not_listed))
      record.tokens_after += estimate_tokens(tool);
    return tool_json(tool).raw("treatment", treatment_json(treatment).object());
  });
  return json::Members()
      .text("scanned", format_instant(scan->time))
      .text_or_null("error", scan->error)
      .raw("record", scan->record ? summary_json(record).object() : "null")
      .raw("tools", tools)
      .object();
}

}  // namespace callgate::admin
