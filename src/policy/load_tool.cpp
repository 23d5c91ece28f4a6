#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "callgate/base/unicode.h"
#include "loader.h"

namespace callgate::policy {
namespace {

Keys operator+(Keys first, const Keys& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const Keys kApprovalKeys{"approval_timeout", "approvers", "ask"};
const Keys kRuleKeys =
    Keys{"name",  "action", "when",         "conditions", "on_deny",     "reason", "rate_limit",
         "state", "scope",  "count_errors", "validate",   "spend_limit", "charge"} +
    kApprovalKeys;

const Keys kToolKeys =
    kRuleKeys + Keys{"rules", "hide", "roles", "require", "deny_if", "limits", "marks", "redact", "results"};

Rule begin_rule(const Fields& fields, std::string place_name, document::Place place, Report& report) {
  Rule rule{.name = std::move(place_name), .place = place};
  if (const Node* name = fields.find("name")) {
    if (auto given = read_text(*name, "`name`", report); given && !given->empty())
      rule.name = std::move(*given);
  }
  for (const std::string_view key : {"reason", "on_deny"}) {
    const Node* message = fields.find(key);
    if (message != nullptr)
      rule.message = text::trim(read_text(*message, fmt::format("`{}`", key), report).value_or(""));
  }
  return rule;
}

std::vector<std::string> read_roles(const Node& node, std::string_view what, Report& report) {
  std::vector<std::string> roles;
  for (const Node* item : read_one_or_more(node, what, report))
    roles.push_back(read_text(*item, "a role", report).value_or(""));
  if (roles.empty() && !node.is(Node::Kind::map))
    report.mistake(node.place, "{} is empty; name a role, or remove it", what);
  return roles;
}

void read_approval_keys(const Fields& fields, Rule& rule, Report& report) {
  for (const auto key : kApprovalKeys) {
    if (const auto* entry = fields.entry(key); entry != nullptr && rule.action != Action::approve) {
      report.mistake(entry->place, "`{}` needs `action: require_approval` beside it", key);
    }
  }
  if (const Node* timeout = fields.find("approval_timeout")) {
    rule.approval_timeout = parse_duration(timeout->text).value_or(Duration());
    if (rule.approval_timeout == Duration()) {
      report.mistake(timeout->place, "`approval_timeout` cannot be {}; give a time such as 10m",
                     describe(*timeout));
    }
  }
  if (const Node* approvers = fields.find("approvers"))
    rule.approvers = read_roles(*approvers, "`approvers`", report);
  if (const Node* ask = fields.find("ask"))
    rule.asks_client = read_keyword(*ask, "`ask`", Keys{"client", "queue"}, report) == 0;
  if (rule.action != Action::approve) return;
  if (const auto* conditions = fields.entry("conditions")) {
    report.warning(conditions->place,
                   "calls that do not match these `conditions` pass without approval; write `when` if that "
                   "is meant, or move them to a rule of their own");
  }
}

Action read_action(const Fields& fields, Report& report) {
  static const Keys kActions{"allow", "evaluate", "deny", "require_approval"};
  const Node* node = fields.find("action");
  if (node == nullptr) return Action::pass;
  const auto word = kActions[read_keyword(*node, "`action`", kActions, report).value_or(1)];
  if (word == "allow" && fields.find("when") != nullptr) return Action::allowlist;
  if (word == "deny") return Action::deny;
  return word == "require_approval" ? Action::approve : Action::pass;
}

bool does_anything(const Rule& rule) {
  return rule.action != Action::pass || !rule.requirements.empty() || !rule.limits.empty() ||
         rule.checks_schema;
}

/// A list's items, or a lone map.
std::vector<const Node*> items_of(const Node* node, std::string_view what, Report& report) {
  if (node == nullptr) return {};
  if (node->is(Node::Kind::map)) return {node};
  std::vector<const Node*> items;
  for (const auto& item : read_list(*node, what, report)) items.push_back(item.get());
  return items;
}

/// A tool's own `charge` is not among its rule's `charges`, so that no guard beside it exempts a call.
Rule read_rule(const Fields& fields, const Node* charges, Rule rule, const std::string& tool,
               Loader& loader) {
  Report& report = loader.report;
  const std::size_t before = report.mistakes();
  rule.action = read_action(fields, report);
  if (const Node* when = fields.find("when")) rule.guard = read_guard(*when, loader);
  if (const Node* node = fields.find("conditions")) {
    auto& into =
        rule.action == Action::deny || rule.action == Action::approve ? rule.guard : rule.requirements;
    for (Condition& condition : read_conditions(*node, loader)) into.push_back(std::move(condition));
  }
  read_rule_limits(fields, tool, rule, loader);
  for (const Node* item : items_of(charges, "`charge`", report)) {
    static const Keys kKeys{"budget", "increment", "increment_from", "count_errors"};
    read_charge(Fields(*item, "an item of a rule's `charge`", kKeys, report), rule, loader);
  }
  if (rule.action == Action::deny && !rule.limits.empty()) {
    report.mistake(rule.place,
                   "`action: deny` refuses a call before it is counted; remove `action`, and the limit "
                   "refuses what is over it");
  }
  if (const auto* spend = fields.entry("spend_limit")) {
    report.mistake(spend->place,
                   "`spend_limit` names no argument to add up; on the tool, write `limits: [{counter: spent, "
                   "window: day, max: 100, increment_from: args.amount}]`");
  }
  if (const Node* validate = fields.find("validate"))
    rule.checks_schema = Fields(*validate, "`validate`", Keys{"required_args"}, report).flag("required_args");
  loader.file.checks_schemas |= rule.checks_schema;
  read_approval_keys(fields, rule, report);
  if (!does_anything(rule) && (!rule.message.empty() || !rule.guard.empty()) && report.mistakes() == before) {
    constexpr const char* kIdle = "this rule refuses nothing; add `action: deny`, `conditions` or a limit";
    // With both, it reads as a ban.
    if (!rule.guard.empty() && fields.find("on_deny") != nullptr) {
      report.mistake(rule.place, kIdle);
    } else {
      report.warning(rule.place, kIdle);
    }
  }
  return rule;
}

/// An item of `require`, `deny_if`, `limits` or `charge`.
Rule read_block(std::string_view key, const Node& node, std::string place_name, const std::string& tool,
                Loader& loader) {
  static const Keys kKeys{"conditions", "name", "on_deny", "reason"};
  const Keys& other_keys = key == "charge" ? kChargeKeys : kKeys;
  const Fields fields(node, fmt::format("an item of `{}`", key), key == "limits" ? kLimitKeys : other_keys,
                      loader.report);
  Rule rule = begin_rule(fields, std::move(place_name), node.place, loader.report);
  if (key == "limits") {
    read_limit_block(fields, tool, rule, loader);
  } else if (key == "charge") {
    read_charge(fields, rule, loader);
  } else if (const Node* conditions = fields.require("conditions")) {
    rule.action = key == "deny_if" ? Action::deny : Action::pass;
    (key == "deny_if" ? rule.guard : rule.requirements) = read_conditions(*conditions, loader);
  }
  return rule;
}

void read_rules(const Node& list, const std::string& place_name, ToolEntry& entry, Loader& loader) {
  std::size_t index = 0;
  for (const auto& item : read_list(list, "`rules`", loader.report)) {
    const Fields fields(*item, "a rule", kRuleKeys, loader.report);
    Rule rule =
        begin_rule(fields, fmt::format("{}.rules[{}]", place_name, index++), item->place, loader.report);
    entry.rules.push_back(read_rule(fields, fields.find("charge"), std::move(rule), entry.name, loader));
    if (entry.rules.back().action == Action::allowlist) entry.allowlist_ends = entry.rules.size() - 1;
  }
  if (index > 0 && entry.allowlist_ends && entry.rules.back().denies_all()) {
    entry.rules.back().action = Action::otherwise;
    entry.allowlist_ends = entry.rules.size() - 1;
  }
}

void warn_of_useless_rules(const ToolEntry& entry, Report& report) {
  const auto denial = std::ranges::find_if(entry.rules, &Rule::denies_all);
  const auto is_lost = [](const Rule& rule) { return does_anything(rule) && !rule.denies_all(); };
  if (denial == entry.rules.end() || std::ranges::none_of(entry.rules, is_lost)) return;
  report.warning(
      denial->place,
      "this `deny` has no guard, so it refuses every call to {} and the other rules never let one pass; "
      "remove it, or make it the last rule after `action: allow` rules that have a `when`",
      text::quote(entry.name));
}

}  // namespace

ToolEntry read_tool(const document::Entry& written, const std::string& name, Loader& loader) {
  Report& report = loader.report;
  const std::size_t before = report.mistakes();
  const std::string place_name = "tools." + name;
  const Fields fields(*written.value, place_name, kToolKeys, report);

  ToolEntry entry{.name = name, .place = written.place};
  if (const Node* marks = fields.find("marks")) entry.marks = read_marks(*marks, loader);
  entry.results = read_results(fields, entry.marks, loader);
  if (const Node* redact = fields.find("redact")) entry.redact = read_redaction(*redact, loader);
  if (const Node* roles = fields.find("roles")) entry.roles = read_roles(*roles, "`roles`", report);
  if (fields.flag("hide")) {
    loader.file.hidden.add(name);
    loader.file.hidden_places.push_back(fields.find("hide")->place);
  }
  if (Rule own =
          read_rule(fields, nullptr, begin_rule(fields, place_name, written.place, report), name, loader);
      does_anything(own)) {
    if (own.action == Action::allowlist) entry.allowlist_ends = 0;
    entry.rules.push_back(std::move(own));
  }
  if (const Node* rules = fields.find("rules")) read_rules(*rules, place_name, entry, loader);
  for (const std::string_view key : {"require", "deny_if", "limits", "charge"}) {
    std::size_t index = 0;
    for (const Node* item : items_of(fields.find(key), fmt::format("`{}`", key), report)) {
      entry.rules.push_back(
          read_block(key, *item, fmt::format("{}.{}[{}]", place_name, key, index++), name, loader));
    }
  }
  if (report.mistakes() == before) warn_of_useless_rules(entry, report);
  return entry;
}

bool has_alternatives(const std::string& pattern) {
  static const RE2 kAlternatives(R"(\{[^{}?&]*,[^{}]*\}|\(.*\|.*\))");
  return RE2::PartialMatch(pattern, kAlternatives);
}

void check_tool_name(const std::string& name, document::Place place, Report& report) {
  if (text::trim_blanks(name).empty()) {
    report.mistake(place, "a tool's name is empty; write it, or remove this entry");
  } else if (has_alternatives(name) || name.find_first_of(",|") != std::string::npos) {
    report.mistake(
        place,
        "{} would be taken as one name; give each tool its own entry, or write * for this part of a name",
        text::quote(name));
  } else if (text::contains(name, " ")) {
    report.warning(place, "{} is taken as one name; if it is several, give each its own entry",
                   text::quote(name));
  } else if (name.find_first_of("?[]{}|^$") != std::string::npos || text::contains(name, "+*")) {
    report.warning(place, "in {} only * is a wildcard; list each alternative", text::quote(name));
  }
}

}  // namespace callgate::policy
