#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "callgate/admin/forecast.h"
#include "callgate/base/unicode.h"
#include "callgate/insight/dry_run.h"
#include "commands.h"
#include "installed.h"
#include "options.h"
#include "output.h"
#include "state.h"

namespace callgate::cli {
namespace {

/// Read as the proxy would read them, so that what it refuses unjudged is refused here.
json::Value read_args(const Arguments& arguments, json::Reader& reader) {
  std::string args = arguments.text("JSON", "{}");
  if (args == "-") args = os::read_file("/dev/stdin", net::HttpLimits().max_body);
  try {
    return insight::read_arguments(args, reader);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

std::shared_ptr<const json::Owned> read_claims(const Arguments& arguments) {
  auto claims = std::make_shared<json::Owned>(json::parse(arguments.text("claims")));
  if (!claims->value().is(json::Type::object))
    arguments.refuse("claims", R"(a JSON object, as in '{"team": "ops"}')");
  return claims;
}

Time read_time(const Arguments& arguments, const TimeZone& zone) {
  const auto time = arguments.has("at") ? zone.parse(arguments.text("at")) : wall_clock();
  if (!time) {
    throw UsageError(
        fmt::format("--at cannot be {}; give a time such as 2026-01-05T09:30:00Z, or \"2026-01-05 09:30\" in "
                    "the policy's time zone",
                    text::quote(arguments.text("at"))));
  }
  return *time;
}

void print_verdict(const insight::Verdict& verdict) {
  std::vector<Row> rows;
  rows.reserve(verdict.steps.size());
  for (const policy::Step& step : verdict.steps)
    rows.push_back({std::string(step.effect_name()), step.where(), step.rule, step.why});
  print_table(rows);
  std::string words(verdict.outcome());
  if (const auto& refusal = verdict.refusal)
    words += fmt::format(" ({}) by {}: {}", to_string(refusal->code), refusal->rule, refusal->message);
  fmt::print("{}{}\n", verdict.steps.empty() ? "" : "\n", text::printable(words));
  for (const std::string& reason : verdict.reasons) fmt::print("{}\n", reason);
}

int report_verdict(const Arguments& arguments, const insight::Verdict& verdict) {
  if (arguments.toggle("json")) {
    print_json(verdict.to_json());
  } else {
    print_verdict(verdict);
  }
  return verdict.refusal ? kFailure : kSuccess;
}

int check_alone(const Arguments& arguments, insight::DryCall call) {
  const auto policy = load_policy(arguments);
  if (policy->has_shadow)
    fmt::print(stderr, "callgate: the policy is in shadow mode; this is what it would do if enforced\n");
  call.time = read_time(arguments, policy->files.front().zone);
  return report_verdict(arguments, insight::Verdict::on(*policy, call));
}

int check_as_daemon(Arguments arguments, insight::DryCall call) {
  find_state(arguments);
  const auto config = load_server_config(arguments);
  const auto& servers = config->servers;
  if (servers.size() != 1 && !arguments.has("server"))
    throw UsageError("say which server the call is for; give --server NAME");
  const std::string name = arguments.has("server") ? arguments.text("server") : servers.front().route;
  check_server_name(arguments, name);
  const config::Server& server = *std::ranges::find(servers, name, &config::Server::route);
  config::Files files;
  files.config_folder = config->folder;
  const auto policy =
      arguments.typed("config") ? config::load_policy_or_throw(policy_path(arguments), files) : server.policy;
  if (policy->has_shadow)
    fmt::print(stderr, "callgate: rules in shadow mode refuse nothing here, as in the daemon\n");
  call.time = read_time(arguments, policy->files.front().zone);
  try {
    const auto store = open_store(arguments, StoreUse::judge);
    const admin::Forecast forecast(*config, server, *policy, store.get(), call.caller);
    return report_verdict(arguments, forecast.of_call(std::move(call)));
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

int check(const Arguments& arguments) {
  json::Reader reader;
  insight::DryCall call{
      .tool = arguments.required("TOOL", "a tool is needed; give its name after the policy"),
      .args = read_args(arguments, reader)};
  call.caller.roles = arguments.all("role");
  call.marks = arguments.all("mark");
  call.read = arguments.all("read");
  call.familiar = arguments.all("familiar");
  call.call_as(arguments.text("caller", identity::kAnonymous.name));
  if (arguments.has("claims")) call.caller.claims = read_claims(arguments);
  const bool is_for_daemon = arguments.typed("server") || arguments.typed("server-config");
  return is_for_daemon ? check_as_daemon(arguments, call) : check_alone(arguments, call);
}

}  // namespace

Command check_command() {
  using Kind = Flag::Kind;
  const FlagGroup options{
      "Options",
      {{"TOOL", "", "The tool's name", Kind::positional},
       {"JSON", "", "Its arguments, or - to read them from standard input [{}]", Kind::positional},
       kPolicyFlag,
       {"server", "NAME", "Judge as the daemon of --server-config would for this server"},
       {"caller", "NAME", "Who calls [anonymous]"},
       {"role", "ROLE", "A role of the caller's; repeatable", Kind::repeated},
       {"mark", "MARK", "A mark that the caller has; repeatable", Kind::repeated},
       {"read", "TEXT", "Untrusted content that the caller has read; repeatable", Kind::repeated},
       {"familiar", "DESTINATION", "One that the caller has used before; repeatable", Kind::repeated},
       {"claims", "JSON", "The claims of the caller's JWT"},
       {"at", "TIME", "When, as 2026-01-05T09:30:00Z [now]"},
       {"json", "", "Print the result as JSON", Kind::toggle}}};
  return {"check",
          "Shows how one call would be decided, and why; calls nothing",
          {options, borrowed_state_flags()},
          check,
          false,
          true};
}

}  // namespace callgate::cli
