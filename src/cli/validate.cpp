#include <fmt/core.h>

#include "callgate/base/unicode.h"
#include "callgate/insight/mismatches.h"
#include "commands.h"
#include "options.h"
#include "survey.h"
#include "table.h"

namespace callgate::cli {
namespace {

int validate(const Arguments& arguments) {
  const bool is_config = arguments.has("CONFIG");
  if (is_config && (arguments.typed("config") || arguments.typed("from") || arguments.typed("upstream") ||
                    !arguments.command.empty()))
    throw UsageError("a config is checked alone; to check a policy, give -c POLICY");
  const std::string path = is_config ? arguments.text("CONFIG") : policy_path(arguments);
  config::Files files;
  bool is_shadow = false;
  std::size_t mistakes = 0;
  std::size_t warnings = 0;
  const auto show = [&](const std::vector<document::Diagnostic>& diagnostics) {
    for (const auto& diagnostic : diagnostics) {
      fmt::print(stderr, "{}\n", diagnostic.to_string());
      ++(diagnostic.severity == document::Severity::mistake ? mistakes : warnings);
    }
  };
  if (is_config) {
    const auto loaded = config::load(path, files);
    show(loaded.diagnostics);
    for (const config::Server& server :
         loaded.config ? loaded.config->servers : std::vector<config::Server>())
      is_shadow |= server.policy->has_shadow;
  } else {
    const auto loaded = files.load_policy(path);
    show(loaded.diagnostics);
    is_shadow = loaded.policy && loaded.policy->has_shadow;
    const auto offered = loaded.policy ? survey(arguments) : std::nullopt;
    if (offered) show(insight::find_mismatches(*loaded.policy, *offered));
  }
  fmt::print("{} {}{}\n", text::printable(path),
             mistakes == 0 ? "is valid" : "has " + count_of(mistakes, "mistake"),
             warnings > 0 ? ", with " + count_of(warnings, "warning") : "");
  if (is_shadow) fmt::print("It is in SHADOW MODE, and so does not refuse what it should.\n");
  return mistakes == 0 && (warnings == 0 || !arguments.toggle("strict")) ? kSuccess : kFailure;
}

}  // namespace

Command validate_command() {
  const FlagGroup options{"Options",
                          {{"CONFIG", "", "The config of `serve`, with its policies", Flag::Kind::positional},
                           kPolicyFlag,
                           {"strict", "", "Fail on warnings too", Flag::Kind::toggle}}};
  return {"validate",
          "Reports the mistakes of a policy or config, and what a policy's server lacks",
          {options, survey_flags(), sandbox_flags()},
          validate,
          true};
}

}  // namespace callgate::cli
