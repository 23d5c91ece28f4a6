#include "callgate/insight/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "callgate/insight/dry_run.h"
#include "callgate/insight/history.h"
#include "callgate/policy/sections.h"
#include "callgate/policy/treatment.h"

namespace callgate::insight {
namespace {

std::string say_why(json::Value record) {
  const auto field = [record](std::string_view name) { return record[name].string(); };
  std::string why(field("reason"));
  if (field("outcome") == "allowed") {
    why = field("approved_by").empty()
              ? "No rule refused it."
              : fmt::format("It needed approval, which {} gave.", field("approved_by"));
    return record["uncounted"].is_true() ? why + " Its limits were waived, as the store was down." : why;
  }
  if (why.empty()) why = fmt::format("It got {} by the rule {}.", field("code"), field("rule"));
  return record["shadow"].is_true()
             ? "Shadow mode let it through. Enforced, the answer would have been: " + why
             : why;
}

bool has_all_values(const policy::Policy& policy, json::Value record) {
  std::vector<const policy::Path*> paths;
  for (const policy::File& file : policy.files) policy::add_paths_read(file, record["tool"].string(), paths);
  return std::ranges::all_of(paths,
                             [record](const policy::Path* path) { return is_recorded(*path, record); });
}

/// Nothing, unless deciding the call again comes to the same.
std::optional<std::vector<policy::Step>> decide_again(const policy::Policy& policy, json::Value record) {
  if (!has_all_values(policy, record)) return std::nullopt;
  Verdict verdict = Verdict::on(policy, {.tool = std::string(record["tool"].string()),
                                         .args = record["arguments"],
                                         .caller = caller_in(record),
                                         .time = TimeZone().parse(record["time"].string()).value_or(Time()),
                                         .marks = json::strings_of(record["marks"])});
  const bool agrees = record["approval_id"].given() ? verdict.outcome() == "pending"
                                                    : (verdict.refusal ? to_string(verdict.refusal->code)
                                                                       : "") == record["code"].string();
  return agrees ? std::optional(std::move(verdict.steps)) : std::nullopt;
}

/// Those with the name and the code that the record has.
std::vector<policy::Step> rules_that_refuse(const policy::Policy& policy, json::Value record) {
  const auto treatment = policy::Treatment::of(policy, record["tool"].string());
  const bool was_asked = record["approval_id"].given();
  const auto code = was_asked ? to_string(policy::Code::approval_pending) : record["code"].string();
  std::vector<policy::Step> steps;
  for (const policy::Treatment::Part& part : treatment.rules) {
    if (!part.refusal || to_string(*part.refusal) != code || part.rule != record["rule"].string()) continue;
    steps.emplace_back(part).effect = was_asked ? policy::Step::Effect::asks : policy::Step::Effect::refuses;
  }
  return steps;
}

}  // namespace

Explanation Explanation::of(json::Value record, const policy::Policy* in_force) {
  Explanation explanation{say_why(record)};
  const auto code = record["code"].string();
  if (record["method"].string() != "tools/call" || code == "paused" || code == "state_unavailable")
    return explanation;
  if (in_force == nullptr || in_force->hash != record["policy"].string()) {
    explanation.note = "The policy has changed since, so its rules are not shown.";
  } else if (auto steps = decide_again(*in_force, record)) {
    explanation.steps = std::move(*steps);
  } else if (code.empty()) {
    const auto treatment = policy::Treatment::of(*in_force, record["tool"].string());
    explanation.steps.assign(treatment.rules.begin(), treatment.rules.end());
    explanation.note =
        "These are the rules that it got past. Recording its arguments would show which of them applied.";
  } else {
    explanation.steps = rules_that_refuse(*in_force, record);
    if (explanation.steps.empty()) {
      explanation.note =
          "The rule that decided it is not among those that the server's policy enforces for every caller.";
    } else if (caller_in(record).kind == identity::Caller::Kind::grant && record["caller_id"].given()) {
      explanation.note =
          "If the caller's grant has a policy of its own, a rule of the same name there may have decided it.";
    }
  }
  return explanation;
}

}  // namespace callgate::insight
