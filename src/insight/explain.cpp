#include "callgate/insight/explain.h"

#include <fmt/format.h>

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
             ? "The call ran, since the rule is in shadow mode. Enforced, the answer would have been: " + why
             : why;
}

bool has_all_values(policy::Files files, json::Value record) {
  std::vector<const policy::Path*> paths;
  for (const policy::File* file : files) policy::add_paths_read(*file, record["tool"].string(), paths);
  return std::ranges::all_of(paths,
                             [record](const policy::Path* path) { return is_recorded(*path, record); });
}

/// The first release recorded no place.
bool is_rule_of(json::Value record, std::string_view rule, std::string_view place) {
  return record["rule"].string() == rule && (!record["place"].given() || record["place"].string() == place);
}

/// Nothing, unless deciding the call again comes to the same, by the same rule.
std::optional<std::vector<policy::Step>> decide_again(const policy::Policy& policy, identity::Caller caller,
                                                      json::Value record) {
  if (!has_all_values(gate::Party{.caller = &caller}.files(policy, policy::Mode::either), record))
    return std::nullopt;
  Verdict verdict = Verdict::on(policy, {.tool = std::string(record["tool"].string()),
                                         .args = record["arguments"],
                                         .caller = std::move(caller),
                                         .time = TimeZone().parse(record["time"].string()).value_or(Time()),
                                         .marks = json::strings_of(record["marks"])});
  const auto& refusal = verdict.refusal;
  const bool agrees = record["approval_id"].given()
                          ? verdict.outcome() == "pending"
                          : (refusal ? to_string(refusal->code) : "") == record["code"].string();
  if (!agrees || (refusal && record["rule"].given() && !is_rule_of(record, refusal->rule, refusal->place)))
    return std::nullopt;
  return std::move(verdict.steps);
}

/// Those with the name, the place and the code that the record has.
std::vector<policy::Step> rules_that_refuse(const policy::Policy& policy, json::Value record) {
  const auto treatment = policy::Treatment::of(policy, record["tool"].string());
  const bool was_asked = record["approval_id"].given();
  const auto code = was_asked ? to_string(policy::Code::approval_pending) : record["code"].string();
  std::vector<policy::Step> steps;
  for (const policy::Treatment::Part& part : treatment.rules) {
    if (!part.refusal || to_string(*part.refusal) != code || !is_rule_of(record, part.rule, part.where()))
      continue;
    steps.emplace_back(part).effect = was_asked ? policy::Step::Effect::asks : policy::Step::Effect::refuses;
  }
  return steps;
}

std::vector<policy::Step> rules_passed(const policy::Policy& policy, const policy::Policy* narrowing,
                                       json::Value record) {
  std::vector<policy::Step> steps;
  for (const policy::Policy* each : {&policy, narrowing}) {
    if (each != nullptr)
      std::ranges::copy(policy::Treatment::of(*each, record["tool"].string()).rules,
                        std::back_inserter(steps));
  }
  return steps;
}

}  // namespace

Explanation Explanation::of(json::Value record, const policy::Policy* in_force,
                            const std::shared_ptr<const policy::Policy>& narrowing) {
  Explanation explanation{say_why(record)};
  const auto code = record["code"].string();
  if (record["method"].string() != "tools/call" || code == "paused" || code == "state_unavailable" ||
      record["by_gate"].is_true())
    return explanation;
  identity::Caller caller = caller_in(record);
  caller.narrowing = narrowing;
  if (in_force == nullptr || in_force->hash != record["policy"].string()) {
    explanation.note = "The policy has changed since, so its rules are not shown.";
  } else if (record["grant_policy"].given() && !narrowing) {
    explanation.note =
        "The caller's grant had a policy of its own and has ended, so the rules are not shown.";
  } else if (auto steps = decide_again(*in_force, std::move(caller), record)) {
    explanation.steps = std::move(*steps);
  } else if (code.empty()) {
    explanation.steps = rules_passed(*in_force, narrowing.get(), record);
    explanation.note =
        "These are the rules that it got past. Recording its arguments would show which of them applied.";
  } else if (record["place"].given() || !narrowing) {
    explanation.steps =
        rules_that_refuse(narrowing && record["by_grant"].is_true() ? *narrowing : *in_force, record);
  } else {
    explanation.note = "The record does not say whether the server's policy or the grant's own decided it.";
  }
  return explanation;
}

}  // namespace callgate::insight
