#include <set>

#include "callgate/base/text.h"
#include "callgate/catalog/record.h"
#include "callgate/json/spans.h"
#include "callgate/policy/guards.h"
#include "callgate/secrets/detector.h"
#include "draft_rules.h"

namespace callgate::catalog {
namespace {

std::string suggestion(const Parameter& parameter) {
  if (parameter.holds == Parameter::Holds::other || parameter.holds > Parameter::Holds::amount ||
      !is_nameable(parameter.name) || parameter.name.find_first_of(".\"\\") != std::string::npos)
    return {};
  std::string_view test = "op: lte, value: 100";
  if (parameter.holds == Parameter::Holds::path) test = R"(op: path_in, value: ["/srv/work/**"])";
  if (parameter.holds == Parameter::Holds::url) test = "op: host_in, value: [example.com]";
  const std::string path =
      json::quote(fmt::format("args.{}{}", parameter.name, parameter.type == "array" ? "[*]" : ""));
  // In a list, a path that is absent is passed over.
  return fmt::format("    #       - {{path: {}, {}}}\n", parameter.is_required ? path : "[" + path + "]",
                     test);
}

std::string allowing(const std::vector<std::string>& patterns) {
  constexpr std::size_t kMostListed = 500;
  std::string lines;
  for (const std::string& pattern : std::span(patterns).first(std::min(patterns.size(), kMostListed)))
    lines += fmt::format("    - {}\n", json::quote(pattern));
  if (patterns.size() > kMostListed)
    lines += fmt::format("    # {} more are left out; cover them with a pattern.\n",
                         patterns.size() - kMostListed);
  return lines.empty() ? "  allow: []\n" : "  allow:\n" + lines;
}

std::string draft_resources(const Record& record) {
  constexpr std::string_view kDeny =
      "  deny: [\"*/.env\", \"*/.env.*\", \"*.pem\", \"*.key\", \"*/.ssh/*\"]\n  results: untrusted\n";
  if (record.reach != Record::Reach::saved_list && !text::is_among("resources", record.capabilities))
    return fmt::format(
        "\n# The server has none to read, but its tools' results may embed some.\nresources:\n{}", kDeny);
  std::vector<std::string> patterns;
  std::set<std::string> seen;
  const auto add = [&](const std::string& pattern) {
    // A template whose scheme or host is a variable would allow the whole web.
    const bool is_open = pattern.starts_with('*') || (pattern.starts_with("http") && pattern.ends_with('*') &&
                                                      std::ranges::count(pattern, '/') < 3);
    if (!is_open && shown(pattern, 2000) == pattern && policy::normal_uri(pattern) &&
        !pattern.starts_with('/') && secrets::mask(pattern) == pattern && seen.insert(pattern).second)
      patterns.push_back(pattern);
  };
  for (const std::string& uri : record.templates)
    add(uri.substr(0, uri.find('{')) + (text::contains(uri, "{") ? "*" : ""));
  for (const std::string& uri : record.resources) {
    if (!text::contains(uri, "*")) add(uri);
  }
  return "\n# What the server listed. Any other resource is refused, also where a tool's result links or "
         "embeds it.\nresources:\n" +
         allowing(patterns) + std::string(kDeny);
}

}  // namespace

bool is_nameable(std::string_view name) {
  return name.size() <= 200 && shown(name, 200) == name &&
         name.find_first_of("*, ?[]{}|^$") == std::string_view::npos;
}

std::string_view rule_for(const Tool& tool) {
  if (tool.is_suspect || !is_nameable(tool.name)) return "hide";
  switch (tool.category) {
    case Category::read: return "allow";
    case Category::write: return "rate_limit: 30/minute";
    case Category::execute: return "rate_limit: 10/minute";
    case Category::destructive: return "hide";
    case Category::financial:
    case Category::other: break;
  }
  return "require_approval";
}

std::string draft_entry(const Tool& tool) {
  const std::string_view rule = rule_for(tool);
  std::string lines;
  if (!tool.description.empty() && !tool.is_suspect)
    lines += fmt::format("  # > {}\n", shown(tool.description, 100));
  const std::string why =
      fmt::format("{}, {}: {}", to_string(tool.category), to_string(tool.severity),
                  tool.is_suspect ? "see the findings above" : shown(text::join(tool.evidence, "; "), 200));
  if (!is_nameable(tool.name))
    return lines + fmt::format("  # {} is not listed, for its name. {}\n", shown(tool.name, 200), why);
  lines += fmt::format("  {}:  # {}\n", json::quote(tool.name), why);
  if (rule == "hide") return lines + "    hide: true\n";
  if (rule.starts_with("rate_limit")) {
    lines += fmt::format("    {}\n    scope: grant\n", rule);
  } else {
    lines += fmt::format("    action: {}\n", rule);
  }
  lines += draft_rules(tool);
  std::string conditions;
  for (const Parameter& parameter : tool.parameters) conditions += suggestion(parameter);
  return conditions.empty() ? lines : lines + "    # require:\n    #   - conditions:\n" + conditions;
}

std::string draft_policy(const Record& record) {
  std::string text = fmt::format("# Drafted by `callgate scan` for {}, grade {}.\n", shown(record.label, 200),
                                 record.grade());
  text +=
      "# The classes come from the server's own words, so read them. Lines with > quote the server.\n# To "
      "use a suggested `require`, uncomment it and put in your own values.\n"
      "# `results` has callgate follow what a tool brings in. After that, the rules ask before data goes "
      "somewhere new.\n";
  for (const Finding& finding : record.findings) {
    text += fmt::format("#\n# {} finding, {}{}: {}\n#   {}\n", to_string(finding.severity), finding.kind,
                        finding.tool.empty() ? "" : " in " + shown(finding.tool, 200), finding.evidence,
                        finding.rule);
  }
  text += "default: deny\n\ntools:\n";
  std::set<std::string_view> written;
  for (const Category category : {Category::read, Category::write, Category::execute, Category::financial,
                                  Category::other, Category::destructive}) {
    for (const Tool& tool : record.tools) {
      if (tool.category == category && written.insert(tool.name).second) text += draft_entry(tool);
    }
  }
  std::vector<std::string> prompts;
  for (const std::string& name : record.prompts) {
    if (!name.empty() && shown(name, 200) == name && !text::contains(name, "*")) prompts.push_back(name);
  }
  return text + draft_resources(record) + "\nprompts:\n" + allowing(prompts);
}

}  // namespace callgate::catalog
