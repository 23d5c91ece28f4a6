
#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>
#include <vector>

#include "callgate/base/unicode.h"
#include "callgate/catalog/record.h"
#include "callgate/insight/client_config.h"
#include "commands.h"
#include "options.h"
#include "scan_output.h"
#include "survey.h"

namespace callgate::cli {
namespace {

using catalog::Record;

/// Whether it lists its tools without whatever credential it was given.
std::optional<bool> answers_anybody(const Arguments& arguments, upstream::Settings settings) {
  settings.target.headers = {};
  settings.target.bearer.reset();
  settings.target.stops_challenges = false;
  settings.target.url.target = settings.target.url.path();
  try {
    survey_live(arguments, std::move(settings), insight::Depth::tools);
    return true;
  } catch (const insight::Unlisted& error) {
    return error.status == 401 || error.status == 403 ? std::optional(false) : std::nullopt;
  }
}

Record scan_live(const Arguments& arguments, upstream::Settings settings, std::string label) {
  os::BlockingPool blocking_pool;
  const bool is_signed_in = add_sign_in(arguments, settings, blocking_pool);
  Record record = record_of(survey_live(arguments, settings, insight::Depth::everything), std::move(label));
  const Url& url = settings.target.url;
  record.locate(settings.is_command() ? nullptr : &url);
  if (settings.is_command()) return record;
  const Headers& headers = settings.target.headers;
  record.is_open = (!is_signed_in && headers.begin() == headers.end() && url.path() == url.target)
                       ? true
                       : answers_anybody(arguments, settings);
  return record;
}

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
  std::vector<Record> records;
  for (const insight::ClientEntry& entry : insight::read_client_config(arguments.text("client-config"))) {
    try {
      if (!entry.trouble.empty()) throw std::runtime_error(entry.trouble);
      upstream::Settings settings{
          .launch = entry.launch, .target = {.headers = entry.headers}, .old_style = entry.is_old_style};
      settings.launch.sandbox = config::read_sandbox(arguments, "");
      if (!entry.url.empty()) config::read_target(arguments, entry.url, settings.target);
      records.push_back(scan_live(arguments, std::move(settings), entry.name));
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "callgate: {} was not scanned: {}\n", text::quote(entry.name),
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
      {{"client-config", "FILE", "Scan every server of a client's mcp.json, starting its commands"},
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
