#include "callgate/base/text.h"
#include "callgate/catalog/record.h"
#include "callgate/json/writer.h"

namespace callgate::catalog {
namespace {

std::string finding_json(const Finding& finding) {
  return json::Members()
      .text("kind", finding.kind)
      .text("severity", to_string(finding.severity))
      .text_if_any("tool", finding.tool)
      .text("evidence", finding.evidence)
      .text("rule", finding.rule)
      .object();
}

std::string parameter_json(const Parameter& parameter) {
  return json::Members()
      .text("name", parameter.name)
      .text("type", parameter.type)
      .flag("required", parameter.is_required)
      .text("description", parameter.description)
      .object();
}

std::string record_json(const Record& record) {
  return summary_json(record).raw("tools", json::list(record.tools, tool_json)).object();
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

json::Members tool_json(const Tool& tool) {
  json::Members members;
  members.text("name", tool.name)
      .text("category", to_string(tool.category))
      .text("severity", to_string(tool.severity))
      .text("rule", rule_for(tool));
  return members.texts("evidence", tool.evidence)
      .text("description", tool.description)
      .raw("parameters", json::list(tool.parameters, parameter_json));
}

json::Members summary_json(const Record& record) {
  json::Members server;
  server.text("label", record.label)
      .text("name", record.name)
      .text("version", record.version)
      .text("revision", record.revision);
  server.text("verified", record.verified())
      .text("authentication", record.authentication())
      .texts("capabilities", record.capabilities);
  const auto tokens =
      json::Members().number("before", record.tokens_before()).number("after", record.tokens_after);
  return json::Members()
      .raw("server", server.object())
      .text("grade", std::string(1, record.grade()))
      .number("score", record.score())
      .raw("tokens", tokens.object())
      .raw("findings", json::list(record.findings, finding_json));
}

std::string as_json(const std::vector<Record>& records, const std::vector<Finding>* together) {
  if (together == nullptr) return record_json(records.front()) + "\n";
  std::vector<std::string> tools;
  for (const Record& record : records) {
    for (const Tool& tool : record.tools)
      tools.push_back(tool_json(tool).text("server", record.label).object());
  }
  return json::Members()
             .raw("servers", json::list(records, record_json))
             .raw("findings", json::list(*together, finding_json))
             .raw("tools", json::list(tools))
             .object() +
         "\n";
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
      std::vector<std::string> parameters;
      parameters.reserve(tool.parameters.size());
      for (const Parameter& each : tool.parameters)
        parameters.push_back(fmt::format("{}{}{}{}", each.name, each.is_required ? "" : "?",
                                         each.type.empty() ? "" : ": ", each.type));
      text += fmt::format("| {} | {} | {} | {} | {} | {} | {} |\n", as_prose(tool.name),
                          to_string(tool.category), to_string(tool.severity), as_prose(rule_for(tool)),
                          as_prose(text::join(tool.evidence, "; ")),
                          as_prose(text::join(parameters, ", "), 2000), as_prose(tool.description));
    }
  }
  return records.size() > 1 ? text + "\n# All of them together\n\n" + findings_markdown(together) : text;
}

}  // namespace callgate::catalog
