#include "callgate/document/node.h"
#include "callgate/json/owned.h"
#include "callgate/policy/amend.h"
#include "callgate/policy/treatment.h"
#include "targets.h"

namespace callgate::fuzz {
namespace {

void check_amending(std::string_view input) {
  document::Report report("p.yaml");
  const std::string text = document::decode(input, report).value();
  const auto kind = static_cast<policy::Amendment::Kind>(input.size() % policy::Amendment::kKinds.size());
  const auto before = policy::load("p.yaml", text).policy;
  std::string amended;
  try {
    amended = policy::amend({text, before}, {"t", kind, "5/hour"}).text;
  } catch (const std::runtime_error&) {
    return;
  }
  const auto after = policy::load("p.yaml", amended).policy;
  require(after && policy::Treatment::of(*before, "u").effects == policy::Treatment::of(*after, "u").effects);
  require((policy::Treatment::of(*after, "t").first_that(policy::Step::Effect::refuses) != nullptr) ==
          (kind == policy::Amendment::Kind::deny));
}

void check_policy(std::string_view input) {
  static const json::Owned arguments =
      json::parse(R"({"a":"/srv/x","n":5,"u":"https://example.com/","l":[{"p":1}]})");
  const policy::Loaded loaded = policy::load("p.yaml", input);
  bool has_mistake = false;
  for (const document::Diagnostic& each : loaded.diagnostics) {
    has_mistake = has_mistake || each.severity == document::Severity::mistake;
    require(each.to_string().find_first_of("\n\r\x1b") == std::string::npos);
  }
  require(has_mistake == (loaded.policy == nullptr));
  if (has_mistake) return;
  for (const auto* tool : {"t", "T", "u"}) {
    const policy::Call call{.tool = tool, .args = arguments.value(), .mode = policy::Mode::either};
    std::vector<policy::Step> steps;
    const bool is_refused = policy::decide(*loaded.policy, call).refusal.has_value();
    require(is_refused == policy::decide(*loaded.policy, call, &steps).refusal.has_value());
    require(
        is_refused ||
        (policy::is_visible(*loaded.policy, tool, {}) &&
         policy::Treatment::of(*loaded.policy, tool).first_that(policy::Step::Effect::refuses) == nullptr));
  }
  check_amending(input);
}

}  // namespace

Target policy_target() {
  return {"policies",
          check_policy,
          {R"(default: deny # ours
timezone: Europe/Berlin
hide: [x, "y*"]
tools:
  t: &shared
    roles: []
  u: *shared
)",
           R"(default: allow
mode: shadow
resources: {allow: ["file:///srv/*"], deny: ["*.key"], redact: [secrets]}
tools:
  t: &a
    rules:
      - {action: allow, when: {args.a: "^/srv"}}
      - conditions: [{path: args.u, op: host_in, value: ["*.example.com"]}, {path: "args.l[*].p", op: lte, value: 1.5}]
      - action: deny
    limits: [{counter: c, window: day, max: 10, increment_from: args.n, scope: grant}]
  u: *a
  "*": {<<: {rate_limit: 5/hour}, marks: [m]}
)",
           R"({"version": "1", "tools": {"t": {"action": "require_approval", "approval_timeout": "10m"},
 "u": {"deny_if": [{"conditions": [{"path": ["args.a"], "op": "path_in", "value": ["/srv/**"]}]}], "rate_limit": {"max": 1, "window": 60}}}})"}};
}

}  // namespace callgate::fuzz
