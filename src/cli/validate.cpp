#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "callgate/admin/access.h"
#include "callgate/base/unicode.h"
#include "callgate/insight/lint.h"
#include "callgate/insight/mismatches.h"
#include "commands.h"
#include "installed.h"
#include "options.h"
#include "output.h"
#include "state.h"
#include "survey.h"

namespace callgate::cli {
namespace {

using document::Diagnostic;

struct Findings {
  std::vector<Diagnostic> diagnostics;
  /// What was passed over, for lack of a secret.
  std::vector<Diagnostic> unchecked;
  bool is_shadow = false;

  void add(const std::vector<Diagnostic>& more) {
    diagnostics.insert(diagnostics.end(), more.begin(), more.end());
  }
};

/// Where a config is only being reviewed, its store is out of reach.
std::vector<Diagnostic> lint_with_grants(const config::Config& config, Arguments arguments,
                                         bool lacks_store) {
  if (lacks_store || !config.auth.grants) return admin::lint_config(config, nullptr);
  try {
    arguments.add("server-config", {{config.path}, "CONFIG"});
    find_state(arguments);
    return admin::lint_config(config, open_store(arguments, StoreUse::inspect).get());
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "callgate: roles are not checked against the grants: {}\n",
               text::printable(error.what()));
    return admin::lint_config(config, nullptr);
  }
}

Findings validate_config(const std::string& path, const Arguments& arguments) {
  config::Files files;
  files.allows_missing_secrets = !arguments.toggle("need-secrets");
  const auto [config, diagnostics] = config::load(path, files);
  Findings findings{diagnostics, files.missing_secrets};
  if (!config) return findings;
  findings.is_shadow = std::ranges::any_of(
      config->servers, [](const config::Server& server) { return server.policy->has_shadow; });
  findings.add(lint_with_grants(*config, arguments, !config->state.redis && config->state.folder.empty()));
  return findings;
}

Findings validate_policy(const std::string& path, const Arguments& arguments) {
  const auto [policy, diagnostics] = config::Files().load_policy(path);
  Findings findings{diagnostics};
  if (!policy) return findings;
  findings.is_shadow = policy->has_shadow;
  findings.add(insight::lint(*policy));
  if (const auto offered = survey(arguments)) findings.add(insight::find_mismatches(*policy, *offered));
  return findings;
}

int validate(const Arguments& arguments) {
  const bool is_config = arguments.has("CONFIG");
  if (is_config && (arguments.typed("config") || arguments.typed("from") || arguments.typed("upstream") ||
                    !arguments.command.empty()))
    throw UsageError("a config is checked alone; to check a policy, give -c POLICY");
  const std::string path = is_config ? arguments.text("CONFIG") : policy_path(arguments);
  const auto [diagnostics, unchecked, is_shadow] =
      is_config ? validate_config(path, arguments) : validate_policy(path, arguments);
  const auto mistakes = static_cast<std::size_t>(
      std::ranges::count(diagnostics, document::Severity::mistake, &Diagnostic::severity));
  const std::size_t warnings = diagnostics.size() - mistakes;
  if (arguments.toggle("json")) {
    print_json({{"valid", mistakes == 0},
                {"shadow", is_shadow},
                {"diagnostics", json::array_of(diagnostics, &Diagnostic::to_json)},
                {"unchecked", json::array_of(unchecked, &Diagnostic::to_json)}});
  } else {
    for (const Diagnostic& each : diagnostics) fmt::print(stderr, "{}\n", each.to_string());
    for (const Diagnostic& each : unchecked) fmt::print(stderr, "not checked: {}\n", each.for_log());
    fmt::print("{} {}{}{}\n", text::printable(path),
               mistakes == 0 ? "is valid" : "has " + count_of(mistakes, "mistake"),
               warnings > 0 ? ", with " + count_of(warnings, "warning") : "",
               unchecked.empty() ? ""
                                 : fmt::format("; to be served, it needs {} missing here",
                                               count_of(unchecked.size(), "secret")));
    if (is_shadow) fmt::print("It is in SHADOW MODE, and so does not refuse what it should.\n");
  }
  return mistakes == 0 && (warnings == 0 || !arguments.toggle("strict")) ? kSuccess : kFailure;
}

}  // namespace

Command validate_command() {
  const FlagGroup options{
      "Options",
      {{"CONFIG", "", "The config of `serve`, with its policies", Flag::Kind::positional},
       kPolicyFlag,
       {"strict", "", "Fail on warnings too", Flag::Kind::toggle},
       {"need-secrets", "", "Fail if a secret of the config's is missing, as `serve` would",
        Flag::Kind::toggle},
       {"json", "", "Print the findings as JSON", Flag::Kind::toggle}}};
  return {"validate",
          "Reports the mistakes of a policy or config, and what a policy's server lacks",
          {options, survey_flags(), sandbox_flags()},
          validate,
          true};
}

}  // namespace callgate::cli
