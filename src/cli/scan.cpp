
#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include "callgate/base/unicode.h"
#include "callgate/catalog/record.h"
#include "commands.h"
#include "options.h"
#include "scan_output.h"
#include "survey.h"

namespace callgate::cli {
namespace {

using catalog::Record;

Record scan_one(const Arguments& arguments) {
  if (arguments.has("from"))
    return record_of(survey(arguments).value(), std::filesystem::path(arguments.text("from")).filename());
  if (!arguments.typed("upstream") && arguments.command.empty())
    throw UsageError(
        "say what to scan; give --upstream URL, a command after --, --from FILE or --client-config FILE");
  const upstream::Settings settings = read_upstream(arguments);
  Record record =
      scan_live(arguments, settings, settings.is_command() ? "" : config::shown_url(settings.target.url));
  // A command's words may hold a secret.
  if (record.label.empty()) record.label = record.name.empty() ? "a command" : record.name;
  return record;
}

/// One that fails is reported, and the others go on.
std::vector<Record> scan_client(const Arguments& arguments, bool& all_answered) {
  if (arguments.typed("upstream") || arguments.has("from") || !arguments.command.empty() ||
      arguments.typed("config") || arguments.typed("header"))
    throw UsageError("--client-config names its own servers; give no other, and no policy or header");
  const auto entries = desktop::ClientConfig(arguments.text("client-config")).entries();
  if (entries.empty())
    throw std::runtime_error(arguments.text("client-config") +
                             " has no `mcpServers`, `servers` or `mcp_servers`; give a client's config");
  std::vector<Record> records;
  std::set<std::string> seen;
  std::map<std::string, int> uses;
  for (desktop::Entry entry : entries) {
    if (entry.is_disabled() || !seen.insert(entry.name() + json::dump(entry.value)).second) continue;
    const int use = ++uses[entry.name()];
    const std::string label = use == 1 ? entry.name() : fmt::format("{}-{}", entry.name(), use);
    // A server that is only being looked at gets few of this shell's variables.
    entry.client.passes_environment = false;
    try {
      records.push_back(scan_live(arguments, settings_for(arguments, desktop::Server::of(entry)), label));
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "callgate: {} was not scanned: {}\n", text::quote(label),
                 text::printable(error.what()));
      all_answered = false;
    }
  }
  return records;
}

/// `threshold` is a severity, or the letter of a grade.
bool reaches(std::string_view threshold, const std::vector<Record>& records,
             const std::vector<catalog::Finding>& together) {
  const auto has_severe = [threshold](const std::vector<catalog::Finding>& findings) {
    const auto least =
        std::ranges::find_if(catalog::kSeverities,
                             [threshold](auto name) { return text::iequals(name, threshold); }) -
        catalog::kSeverities.begin();
    return std::ranges::any_of(
        findings, [least](const auto& finding) { return static_cast<int>(finding.severity) >= least; });
  };
  return has_severe(together) || std::ranges::any_of(records, [&](const Record& record) {
           return threshold.size() == 1 ? text::lower(record.grade()) >= threshold.front()
                                        : has_severe(record.findings);
         });
}

int scan(const Arguments& arguments) {
  const std::string threshold =
      arguments.choice("fail-on", {"low", "medium", "high", "critical", "b", "c", "d", "f", "change"});
  const ScanOutput output(arguments);
  bool all_answered = true;
  auto records = arguments.has("client-config") ? scan_client(arguments, all_answered)
                                                : std::vector{scan_one(arguments)};
  for (Record& record : records) catalog::examine(record);
  const auto together = catalog::examine_together(records);
  const bool has_changed = output.write(records, together);
  const bool fails = threshold == "change" ? has_changed : reaches(threshold, records, together);
  if (fails) fmt::print(stderr, "callgate: the scan reached --fail-on {}\n", threshold);
  return all_answered && !fails ? kSuccess : kFailure;
}

}  // namespace

Command scan_command() {
  const FlagGroup options{
      "Options",
      {{"client-config", "FILE", "Scan every server of a client's config, starting its commands"},
       {"output", "FILE", "Write there; for several servers' policies, a folder", Flag::Kind::single, "-o"},
       {"format", "policy|table|json|markdown", "[policy; table at a terminal]"},
       {"config", "FILE", "A policy to compare with [the output, if it exists]", Flag::Kind::single,
        "-c,--policy"},
       {"fail-on", "WORD", "A finding's severity, a grade, or `change`"}}};
  return {"scan",
          "Classes a server's tools by risk, and drafts a policy for it",
          {options, survey_flags(), sandbox_flags()},
          scan,
          true};
}

}  // namespace callgate::cli
