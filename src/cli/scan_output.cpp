#include "scan_output.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <set>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "callgate/base/unicode.h"
#include "callgate/policy/pattern.h"
#include "options.h"
#include "output.h"

namespace callgate::cli {
namespace {

void print_findings(const std::vector<catalog::Finding>& findings) {
  for (const catalog::Finding& finding : findings) {
    fmt::print("\n{}: {}{}\n  {}\n  To prevent it: {}\n", to_string(finding.severity), finding.kind,
               finding.tool.empty() ? "" : " in " + catalog::shown(finding.tool, 200), finding.evidence,
               finding.rule);
  }
}

void print_record(const catalog::Record& record) {
  std::vector<Row> rows{{"Server", catalog::shown(record.label, 200)}};
  for (const auto& [heading, words] : summary_of(record)) rows.push_back({std::string(heading), words});
  print_table(std::move(rows));
  rows = {{"TOOL", "CLASS", "SEVERITY", "DRAFTED RULE", "PARAMETERS", "EVIDENCE"}};
  for (const catalog::Tool& tool : record.tools) {
    std::vector<std::string> names;
    names.reserve(tool.parameters.size());
    for (const catalog::Parameter& parameter : tool.parameters) names.push_back(parameter.name);
    rows.push_back({catalog::shown(tool.name, 60), std::string(to_string(tool.category)),
                    std::string(to_string(tool.severity)), std::string(rule_for(tool)),
                    catalog::shown(text::join(names, ","), 30),
                    catalog::shown(text::join(tool.evidence, "; "), 100)});
  }
  fmt::print("\n");
  print_table(std::move(rows));
  print_findings(record.findings);
}

/// Says what is new and what is gone, and returns whether anything is.
bool compare_with(const policy::Policy& policy, const catalog::Record& record, std::FILE* out) {
  std::set<std::string_view> offered;
  std::string entries;
  for (const catalog::Tool& tool : record.tools) {
    const auto mentions = [&tool](const policy::File& file) {
      return file.listed.exact(tool.name) || file.hidden.exact(tool.name) ||
             !file.listed.patterns(tool.name).empty() || !file.hidden.patterns(tool.name).empty();
    };
    // A draft does not list these, so they would be new for ever.
    const bool is_unlisted = !catalog::is_nameable(tool.name) && !policy::is_visible(policy, tool.name, {});
    if (offered.insert(tool.name).second && !is_unlisted && std::ranges::none_of(policy.files, mentions))
      entries += draft_entry(tool);
  }
  std::set<std::string> gone;
  for (const policy::File& file : policy.files) {
    for (const policy::NameIndex* names : {&file.listed, &file.hidden}) {
      for (std::size_t i = 0; i < names->size(); ++i) {
        if (!policy::is_pattern(names->name(i)) && !offered.contains(names->name(i)))
          gone.insert(catalog::shown(names->name(i), 200));
      }
    }
  }
  fmt::print(out, "{} is left as it is{}\n", text::printable(policy.files.front().path),
             entries.empty() && gone.empty() ? ", and no tool is new or gone." : ".");
  if (!gone.empty()) fmt::print(out, "Gone: {}\n", fmt::join(gone, ", "));
  if (!entries.empty()) fmt::print(out, "New, to add under `tools`:\n{}", entries);
  return !entries.empty() || !gone.empty();
}

/// Anything but an earlier report.
bool is_worth_keeping(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const std::string start = os::read_file(path, 4 * kKiB);
  return !start.empty() && !start.starts_with(R"({"server":{"label":)") &&
         !start.starts_with(R"({"servers":[)") && !text::contains(start, "\n- **Says it is:**");
}

}  // namespace

ScanOutput::ScanOutput(const Arguments& arguments)
    : is_for_several_(arguments.has("client-config")),
      path_(arguments.typed("output") ? arguments.text("output") : ""),
      format_(arguments.choice("format", {"policy", "table", "json", "markdown"})),
      given_policy_(arguments.typed("config") ? arguments.text("config") : "") {
  if (format_.empty() && path_.ends_with(".md")) format_ = "markdown";
  if (format_.empty() && path_.ends_with(".json")) format_ = "json";
  if (format_.empty())
    format_ = path_.empty() && (is_for_several_ || !given_policy_.empty() || isatty(STDOUT_FILENO) != 0)
                  ? "table"
                  : "policy";
  if (format_ == "policy" && is_for_several_ && path_.empty())
    throw UsageError("each server has a policy of its own; give -o FOLDER");
  if (format_ == "table" && !path_.empty())
    throw UsageError("a table is for the terminal; give --format markdown, or leave out -o");
  if (format_ != "policy" && is_worth_keeping(path_))
    throw std::runtime_error(
        path_ + " exists and is no report of a scan, so it is not overwritten; choose another file");
  if (text::iequals(arguments.text("fail-on"), "change") && given_policy_.empty() &&
      (format_ != "policy" || !std::filesystem::exists(path_)))
    throw UsageError("--fail-on change needs a policy to compare with; give -c POLICY");
}

std::string ScanOutput::draft_path(const catalog::Record& record) const {
  if (format_ != "policy") return {};
  return is_for_several_ ? fmt::format("{}/{}.yaml", path_, percent_encode(record.label).substr(0, 200))
                         : path_;
}

bool ScanOutput::write_one(catalog::Record& record) const {
  const std::string draft = draft_path(record);
  const bool is_there = std::filesystem::is_regular_file(draft) && std::filesystem::file_size(draft) > 0;
  config::Files files;
  const auto policy = is_there || !given_policy_.empty()
                          ? config::load_policy_or_throw(given_policy_.empty() ? draft : given_policy_, files)
                          : nullptr;
  for (const catalog::Tool& tool : record.tools) {
    if (policy ? policy::is_visible(*policy, tool.name, {}) : rule_for(tool) != "hide")
      record.tokens_after += estimate_tokens(tool);
  }
  if (prints_table()) {
    print_record(record);
    fmt::print("\n");
  }
  if (!draft.empty() && !is_there) {
    if (is_for_several_) std::filesystem::create_directories(path_);
    write_text(draft, draft_policy(record));
    fmt::print("Drafted {}.\n", text::printable(draft));
  }
  return policy && compare_with(*policy, record, prints_table() ? stdout : stderr);
}

bool ScanOutput::write(std::vector<catalog::Record>& records,
                       const std::vector<catalog::Finding>& together) const {
  bool has_changed = false;
  for (catalog::Record& record : records) has_changed |= write_one(record);
  if (prints_table()) {
    if (!together.empty()) fmt::print("All of them together\n");
    print_findings(together);
    return has_changed;
  }
  std::string whole = format_ == "json" ? as_json(records, is_for_several_ ? &together : nullptr)
                                        : as_markdown(records, together);
  if (format_ == "policy") whole = draft_policy(records.front());
  if (path_.empty()) {
    fmt::print("{}", whole);
  } else {
    write_text(path_, whole);
  }
  return has_changed;
}

}  // namespace callgate::cli
