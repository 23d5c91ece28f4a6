#include <fmt/format.h>

#include "callgate/document/node.h"
#include "callgate/insight/cases.h"
#include "commands.h"
#include "options.h"
#include "output.h"

namespace callgate::cli {
namespace {

int test(const Arguments& arguments) {
  const std::string file = arguments.required("CASES", "a file of cases is needed; give it after the policy");
  const auto policy = load_policy(arguments);
  document::Report report(file);
  const auto cases =
      insight::read_cases(os::read_file(file, document::kMaxFileSize), policy->files.front().zone, report);
  for (const auto& diagnostic : report.diagnostics()) fmt::print(stderr, "{}\n", diagnostic.to_string());
  if (report.mistakes() > 0) throw std::runtime_error("the cases have mistakes; correct them and try again");

  insight::DryRun dry_run(*policy);
  std::size_t failed = 0;
  for (const insight::Case& each : cases) {
    const auto failure = insight::run_case(each, dry_run);
    if (!failure) continue;
    ++failed;
    print_line(
        fmt::format("{}:{}:{}: {}: {}", file, each.place.line, each.place.column, each.name, *failure));
  }
  fmt::print("{} passed, {} failed\n", cases.size() - failed, failed);
  return failed == 0 ? kSuccess : kFailure;
}

}  // namespace

Command test_command() {
  const FlagGroup options{
      "Options",
      {{"CASES", "", "A YAML or JSON list of calls and expected outcomes", Flag::Kind::positional},
       kPolicyFlag}};
  return {"test", "Runs a policy's own tests; calls nothing", {options}, test};
}

}  // namespace callgate::cli
