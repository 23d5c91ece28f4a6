#include "demands.h"

#include <fmt/format.h>

#include "callgate/base/unicode.h"
#include "callgate/policy/decide.h"

namespace callgate::diff {

namespace {

using policy::Use;

std::string describe_asking(const policy::Rule& rule) {
  return fmt::format("asks {}{}, within {}", rule.describe_approvers(),
                     rule.asks_client ? " at the client" : "", format_duration(rule.approval_timeout));
}

}  // namespace

Side::Side(const policy::Policy& its_policy)
    : policy(its_policy), enforced(files_for(policy, {}, policy::Mode::enforced)) {}

policy::Condition& Side::add_condition(policy::Path path, std::string_view op) {
  policy::Condition& made = conditions_.emplace_back();
  made.paths = {std::move(path)};
  made.op = policy::find_operator(op);
  return made;
}

const Formula& Side::name_is(const std::string& tool) {
  policy::Condition& named =
      add_condition({.root = policy::Path::Root::tool_name, .text = "tool.name"}, "eq");
  named.value.add_string(tool);
  return names_.emplace_back(Formula::of(named, Use::requirement, policy.files.front()));
}

Formula Side::amount_is(const policy::Limit& limit, std::string_view op, Amount number,
                        const policy::File& file) {
  // An argument with a fraction is read to 15 digits.
  if (!limit.increment_from || number > Amount::whole(1'000'000'000'000'000)) return {};
  policy::Condition& bound = add_condition(*limit.increment_from, op);
  bound.value.add_number(number.to_string());
  return Formula::of(bound, Use::requirement, file);
}

void Side::add_rule(const policy::File& file, const policy::Rule& rule, std::vector<Demand>& demands) {
  using Kind = Demand::Kind;
  Formula guard = Formula::of(rule.guard, Use::guard, file);
  // An empty list meets an allowlist and no guard, but a rule that admits a call applies to it.
  if (rule.action == policy::Action::allowlist)
    guard = std::move(guard) | Formula::of(rule.guard, Use::requirement, file);
  const std::string when = rule.guard.empty() ? "" : " when " + describe_all(rule.guard);
  const auto add = [&](Kind kind, const std::string& words, const Formula& also = {},
                       const policy::Limit* limit = nullptr) {
    demands.push_back({kind, &file, &rule, limit, words + when, guard & also});
  };
  if (rule.action == policy::Action::deny)
    add(Kind::refuses, rule.guard.empty() ? "denies every call" : "denies");
  for (const policy::Condition& required : rule.requirements)
    add(Kind::refuses, required.as_requirement(), !Formula::of(required, Use::requirement, file));
  if (rule.checks_schema) add(Kind::checks_schema, "wants the arguments that the tool requires");
  for (const policy::Limit& limit : rule.limits) {
    const std::string words =
        limit.is_bounded() ? limit.describe_with_scope() : "counts " + limit.counter->name;

    if (limit.increment_from) {
      add(Kind::refuses, words,
          !(amount_is(limit, "gte", Amount(), file) & amount_is(limit, "lte", limit.most(), file)), &limit);
    } else if (limit.increment > limit.most()) {
      add(Kind::refuses, words, {}, &limit);
    }
    add(Kind::limits, words, {}, &limit);
  }
  if (rule.action == policy::Action::approve) add(Kind::asks, describe_asking(rule));
}

const std::vector<Demand>& Side::demands_of(const policy::File& file, const policy::ToolEntry& entry) {
  const auto [known, is_new] = demands_.try_emplace(&entry);
  std::vector<Demand>& demands = known->second;
  if (!is_new) return demands;
  Formula is_listed{Formula::Kind::any};
  std::vector<std::string> ways;
  for (const policy::Rule& rule : entry.rules) {
    if (rule.action != policy::Action::otherwise) add_rule(file, rule, demands);
    if (rule.action != policy::Action::allowlist) continue;
    is_listed = std::move(is_listed) | Formula::of(rule.guard, Use::requirement, file);
    ways.push_back(describe_all(rule.guard));
  }
  if (entry.allowlist_ends)
    demands.push_back({Demand::Kind::refuses, &file, &entry.rules[*entry.allowlist_ends], nullptr,
                       "allows only when " + text::excerpt(text::join(ways, "; or "), 1000), !is_listed});
  return demands;
}

std::vector<const Demand*> demands_of(Side& side, const Entries& entries) {
  std::vector<const Demand*> all;
  for (const auto& [file, entry] : entries) {
    if (file->shadow) continue;
    for (const Demand& demand : side.demands_of(*file, *entry)) all.push_back(&demand);
  }
  return all;
}

}  // namespace callgate::diff
