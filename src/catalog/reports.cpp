#include <nlohmann/json.hpp>

#include "callgate/base/text.h"
#include "callgate/catalog/record.h"
#include "callgate/json/tree.h"

namespace callgate::catalog {
namespace {

json::Tree finding_json(const Finding& finding) {
  json::Tree written{{"kind", finding.kind},
                     {"severity", to_string(finding.severity)},
                     {"tool", finding.tool},
                     {"evidence", finding.evidence},
                     {"rule", finding.rule}};
  if (finding.tool.empty()) written.erase("tool");
  return written;
}

json::Tree parameter_json(const Parameter& parameter) {
  return {{"name", parameter.name},
          {"type", parameter.type},
          {"required", parameter.is_required},
          {"description", parameter.description}};
}

json::Tree record_json(const Record& record) {
  json::Tree written = summary_json(record);
  written["tools"] = json::array_of(record.tools, tool_json);
  return written;
}

/// No markup, link or image can come of it.
std::string as_prose(std::string_view words, std::size_t limit = 400) {
  std::string out;
  for (const char c : shown(words, limit)) {
    if (c == '<' || c == '>' || c == '&') {
      out += fmt::format("&#{};", static_cast<int>(c));
      continue;
    }
    if (text::contains("\\`*_[]()#|!~$@", {&c, 1}) || (c == '/' && out.ends_with(':')) ||
        (c == '.' && out.ends_with("www")))
      out += '\\';
    out += c;
  }
  return out;
}

std::string findings_markdown(const std::vector<Finding>& findings) {
  if (findings.empty()) return "None.\n";
  std::string text = "| Severity | Kind | Tool | Evidence | What prevents it |\n|---|---|---|---|---|\n";
  for (const Finding& finding : findings)
    text += fmt::format("| {} | {} | {} | {} | {} |\n", to_string(finding.severity), finding.kind,
                        as_prose(finding.tool), as_prose(finding.evidence), as_prose(finding.rule));
  return text;
}

}  // namespace

json::Tree tool_json(const Tool& tool) {
  return {{"name", tool.name},
          {"category", to_string(tool.category)},
          {"severity", to_string(tool.severity)},
          {"rule", rule_for(tool)},
          {"evidence", tool.evidence},
          {"description", tool.description},
          {"parameters", json::array_of(tool.parameters, parameter_json)}};
}

json::Tree summary_json(const Record& record) {
  const json::Tree server{{"label", record.label},
                          {"name", record.name},
                          {"version", record.version},
                          {"revision", record.revision},
                          {"verified", record.verified()},
                          {"authentication", record.authentication()},
                          {"capabilities", record.capabilities}};
  return {{"server", server},
          {"grade", std::string(1, record.grade())},
          {"score", record.score()},
          {"tokens", {{"before", record.tokens_before()}, {"after", record.tokens_after}}},
          {"findings", json::array_of(record.findings, finding_json)}};
}

std::string as_json(const std::vector<Record>& records, const std::vector<Finding>* together) {
  if (together == nullptr) return json::dump(record_json(records.front())) + "\n";
  json::Tree all{{"servers", json::array_of(records, record_json)},
                 {"findings", json::array_of(*together, finding_json)},
                 {"tools", json::Tree::array()}};
  for (const Record& record : records) {
    for (const Tool& tool : record.tools) all["tools"].emplace_back(tool_json(tool))["server"] = record.label;
  }
  return json::dump(all) + "\n";
}

std::string as_markdown(const std::vector<Record>& records, const std::vector<Finding>& together) {
  std::string text;
  for (const Record& record : records) {
    text += fmt::format("{}# {}\n\n", text.empty() ? "" : "\n", as_prose(record.label));
    for (const auto& [heading, words] : summary_of(record))
      text += fmt::format("- **{}:** {}\n", heading, as_prose(words));
    text += "\n## Findings\n\n" + findings_markdown(record.findings);
    text +=
        "\n## Tools\n\n| Tool | Class | Severity | Drafted rule | Evidence | Parameters | Description "
        "|\n|---|---|---|---|---|---|---|\n";
    for (const Tool& tool : record.tools) {
      const auto parameters = json::array_of(tool.parameters, [](const Parameter& each) {
        return fmt::format("{}{}{}{}", each.name, each.is_required ? "" : "?", each.type.empty() ? "" : ": ",
                           each.type);
      });
      text += fmt::format("| {} | {} | {} | {} | {} | {} | {} |\n", as_prose(tool.name),
                          to_string(tool.category), to_string(tool.severity), as_prose(rule_for(tool)),
                          as_prose(text::join(tool.evidence, "; ")),
                          as_prose(text::join(parameters, ", "), 2000), as_prose(tool.description));
    }
  }
  return records.size() > 1 ? text + "\n# All of them together\n\n" + findings_markdown(together) : text;
}

}  // namespace callgate::catalog
