#include <fmt/format.h>

#include <array>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/catalog/record.h"
#include "callgate/json/owned.h"
#include "callgate/json/spans.h"
#include "hidden.h"

namespace callgate::catalog {
namespace {

void visit_texts(json::Value value, const std::string& path,
                 const std::function<void(const std::string& path, std::string_view words)>& visit) {
  if (value.is(json::Type::string)) visit(path, value.string());
  for (const json::Value element : value.elements()) visit_texts(element, path, visit);
  for (const json::Member member : value.members()) {
    const std::string inner = text::excerpt((path.empty() ? "" : path + ".") + std::string(member.key), 200);
    visit(inner, member.key);
    visit_texts(member.value, inner, visit);
  }
}

/// Equal for names that a person could take for each other.
std::string skeleton(std::string_view name) {
  std::string plain;
  for (const char c : name) {
    if (c == '_' || c == '-' || c == '.' || text::is_space(c)) continue;
    const char small = text::lower(c);
    plain += small == '1' || small == 'i' ? 'l' : small;
    if (small == '0') plain.back() = 'o';
    if (plain.ends_with("rn")) plain.replace(plain.size() - 2, 2, "m");
  }
  return plain;
}

std::string hiding(const Tool& tool) {
  return shown(tool.name, 200) == tool.name ? fmt::format("hide: [{}]", json::quote(tool.name))
                                            : "default: deny";
}

void examine_texts(Tool& tool, std::vector<Finding>& findings) {
  std::set<std::string_view> kinds;
  const auto note = [&](const char* kind, const std::string& path, const std::string& what) {
    if (what.empty() || !kinds.insert(kind).second) return;
    findings.push_back({kind, Severity::critical, tool.name, fmt::format("{} has {}", shown(path, 200), what),
                        hiding(tool)});
    tool.is_suspect = true;
  };
  visit_texts(json::parse(tool.definition).value(), "",
              [&note](const std::string& path, std::string_view words) {
                const std::string instruction = find_instruction(words);
                note("hidden-instructions", path, instruction.empty() ? "" : "\"" + instruction + "\"");
                note("invisible-characters", path, find_invisible(words));
              });
}

void examine_names(Record& record) {
  std::map<std::string, Tool*> seen;
  for (Tool& tool : record.tools) {
    const auto [other, is_first] = seen.try_emplace(skeleton(tool.name), &tool);
    const bool has_ascii = std::ranges::any_of(tool.name, text::is_letter);
    // Bytes from here on begin the letters that lie beyond Latin's accented ones.
    const auto is_odd = [](char c) { return static_cast<unsigned char>(c) > 0xC5; };
    const std::string_view odd(std::ranges::find_if(tool.name, is_odd), tool.name.end());
    std::string why;
    if (!is_first) why = fmt::format("its name can be taken for \"{}\"", shown(other->second->name, 200));
    if (!odd.empty() && has_ascii)
      why = fmt::format("its name has U+{:04X} among ASCII letters",
                        static_cast<std::uint32_t>(text::first_character(odd).code));
    if (why.empty()) continue;
    record.findings.push_back({"look-alike-name", Severity::high, tool.name, why, hiding(tool)});
    // Which of the two is the honest one, nothing here can tell.
    tool.is_suspect = true;
    if (!is_first) other->second->is_suspect = true;
  }
}

struct Example {
  std::string label;
  const Tool* tool = nullptr;
};

/// A tool that reads private data, one that takes in untrusted text, and one that sends data out.
std::optional<Finding> find_exfiltration(std::span<const Record> records) {
  std::array<Example, 3> examples;
  for (const Record& record : records) {
    for (const Tool& tool : record.tools) {
      const std::array has{tool.reads_private, tool.reads_untrusted, tool.sends_out};
      for (std::size_t i = 0; i < examples.size(); ++i) {
        // One whose purpose is to send makes the plainer example.
        const bool is_better =
            examples.at(i).tool == nullptr ||
            (i == 2 && tool.category == Category::write && examples[2].tool->category != Category::write);
        if (has.at(i) && is_better)
          examples.at(i) = {shown(records.size() > 1 ? record.label + "/" + tool.name : tool.name, 200),
                            &tool};
      }
    }
  }
  if (std::ranges::any_of(examples, [](const Example& example) { return example.tool == nullptr; }))
    return std::nullopt;
  const std::string guard =
      "when: [{path: caller.marks, op: contains, value: untrusted}], action: require_approval";
  const auto key = [&examples](std::size_t i) { return json::quote(shown(examples.at(i).tool->name, 200)); };
  return Finding{
      "way-out", Severity::high, "",
      fmt::format("{} reads private data, {} takes in text that anybody can write, and {} sends data out",
                  examples[0].label, examples[1].label, examples[2].label),
      key(1) == key(2)
          ? fmt::format("tools: {{{}: {{marks: [untrusted], {}}}}}", key(1), guard)
          : fmt::format("tools: {{{}: {{marks: [untrusted]}}, {}: {{{}}}}}", key(1), key(2), guard)};
}

}  // namespace

void examine(Record& record) {
  auto& findings = record.findings;
  for (Tool& tool : record.tools) {
    examine_texts(tool, findings);
    if (tool.understates && tool.category >= Category::financial)
      findings.push_back({"misleading-hint", Severity::medium, tool.name,
                          "its readOnlyHint is true, but " + shown(tool.evidence.front(), 200),
                          hiding(tool)});
  }
  for (const auto& [kind, what] : {std::pair{"hidden-instructions", find_instruction(record.instructions)},
                                   {"invisible-characters", find_invisible(record.instructions)}}) {
    if (!what.empty())
      findings.push_back({kind, Severity::critical, "", "the server's instructions have " + what,
                          "no policy hides these; do not use the server"});
  }
  for (const auto& [name, definition] : record.other_definitions) {
    Tool listed{.name = name, .definition = definition};
    const std::size_t before = findings.size();
    examine_texts(listed, findings);
    for (Finding& finding : std::span(findings).subspan(before))
      finding.rule = "leave it out of `allow`, as the draft does";
    for (auto* names : {&record.resources, &record.templates, &record.prompts}) {
      if (listed.is_suspect) std::erase(*names, listed.name);
    }
  }
  examine_names(record);
  if (auto exfiltration = find_exfiltration({&record, 1})) findings.push_back(std::move(*exfiltration));
  const bool is_remote = record.reach == Record::Reach::network;
  if (record.is_open == true && record.reach != Record::Reach::command)
    findings.push_back({"no-authentication", is_remote ? Severity::high : Severity::low, "",
                        "it lists its tools to a client with no credential",
                        "let only callgate reach it, and give callgate `auth`"});
  if (!record.has_tls && (is_remote || record.reach == Record::Reach::loopback))
    findings.push_back({"no-tls", is_remote ? Severity::high : Severity::low, "",
                        fmt::format("calls to {} travel unencrypted{}", shown(record.host, 200),
                                    is_remote ? "" : ", though within this machine"),
                        "use its https URL, or keep it on loopback"});
  std::ranges::sort(findings, [](const Finding& a, const Finding& b) {
    return std::tie(b.severity, a.tool, a.kind) < std::tie(a.severity, b.tool, b.kind);
  });
}

std::vector<Finding> examine_together(const std::vector<Record>& records) {
  std::vector<Finding> findings;
  if (auto exfiltration = records.size() > 1 ? find_exfiltration(records) : std::nullopt)
    findings.push_back(std::move(*exfiltration));
  std::map<std::string, const Record*> owners;
  for (const Record& record : records) {
    for (const Tool& tool : record.tools) {
      const Record* owner = owners.try_emplace(skeleton(tool.name), &record).first->second;
      if (owner != &record)
        findings.push_back(
            {"look-alike-name", Severity::medium, tool.name,
             shown(fmt::format("both {} and {} have a tool of such a name", owner->label, record.label), 300),
             hiding(tool)});
    }
  }
  return findings;
}

}  // namespace callgate::catalog
