#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/document/literal.h"
#include "callgate/json/spans.h"
#include "callgate/json/tree.h"
#include "loader.h"

namespace callgate::policy {
namespace {

using namespace std::chrono_literals;

/// A limit before its counter is known.
struct Draft {
  document::Place place;
  Limit limit;
  std::string name;
  Window window;
  std::optional<Scope> scope;
};

/// `minute`, `min`, `Minutes`.
std::optional<Duration> unit_length(std::string_view word) {
  word = text::trim(word);
  if (text::is_among(text::lower(word), {"week", "weeks"})) return kWeek;
  if (text::is_among(text::lower(word), {"month", "months"})) return kMonth;
  const auto length = word.find_first_of("0123456789.") == std::string_view::npos
                          ? parse_duration("1 " + std::string(word))
                          : std::nullopt;
  return !word.empty() && length >= 1s ? length : std::nullopt;
}

Window read_calendar_window(const Node& node, std::string_view what, Report& report) {
  if (const auto length = unit_length(node.text)) return {*length};
  return {kUnitLengths.at(read_keyword(node, what, kUnits, report).value_or(0))};
}

Amount read_amount(const Node& node, std::string_view what, Report& report) {
  const auto amount = Amount::parse_exact(document::as_json_number(text::trim(node.text)));
  if (!amount) {
    report.mistake(node.place,
                   "{} cannot be {}; give a number from 0 to 10^20, with at most six decimals and no commas",
                   what, describe(node));
  }
  return amount.value_or(Amount());
}

void read_options(const Fields& fields, Draft& draft, Report& report) {
  if (const Node* node = fields.find("scope")) {
    const auto index = read_keyword(*node, "`scope`", kScopes, report);
    const auto scope = static_cast<Scope>(index.value_or(0));
    if (index && draft.scope && draft.scope != scope)
      report.mistake(node->place, "the rule and its limit give different scopes; keep one");
    draft.scope = scope;
  }
  draft.limit.count_errors |= fields.flag("count_errors");
}

/// `5/hour`.
Draft read_short_rate(const Node& node, Report& report) {
  Draft draft{.place = node.place};
  const auto parts = text::split(node.text, '/');
  if (parts.size() != 2 || parts[1].find_first_of("0123456789") != std::string_view::npos) {
    report.mistake(node.place, "`rate_limit` cannot be {}; write it as 5/hour, or as {{max: 5, window: 10m}}",
                   describe(node));
    return draft;
  }
  const auto part = [&node](std::string_view written) {
    return Node{.kind = Node::Kind::scalar, .place = node.place, .text = std::string(text::trim(written))};
  };
  draft.limit.bound = read_amount(part(parts[0]), "the count of `rate_limit`", report);
  draft.window = read_calendar_window(part(parts[1]), "the window of `rate_limit`", report);
  return draft;
}

/// `{max: 10, window: 60}`.
Draft read_long_rate(const Node& node, Report& report) {
  static const Keys kKeys{"max", "window", "scope", "count_errors"};
  const Fields fields(node, "`rate_limit`", kKeys, report);
  Draft draft{.place = node.place, .window = {.calendar = false}};
  if (const Node* most = fields.require("max")) draft.limit.bound = read_amount(*most, "`max`", report);
  if (const Node* window = fields.require("window")) {
    draft.window.length = parse_duration(window->text).value_or(unit_length(window->text).value_or(0s));
    if (draft.window.length == 0s) {
      report.mistake(window->place, "`window` cannot be {}; give seconds, or a time such as 5m",
                     describe(*window));
    }
  }
  read_options(fields, draft, report);
  return draft;
}

void read_increment(const Fields& fields, Limit& limit, Report& report) {
  const Node* increment = fields.find("increment");
  if (increment != nullptr) limit.increment = read_amount(*increment, "`increment`", report);
  const Node* from = fields.find("increment_from");
  if (from == nullptr) return;
  limit.increment_from = read_path(*from, report);
  if (limit.increment_from &&
      (limit.increment_from->root != Path::Root::args || limit.increment_from->ends_in_leaves()))
    report.mistake(from->place, "`increment_from` cannot be {}; name an argument, as in args.amount",
                   describe(*from));
  if (increment != nullptr)
    report.warning(increment->place, "`increment_from` takes the place of `increment`; remove one");
}

/// What `state` and an item of `limits` have in common.
Draft read_named(const Fields& fields, document::Place place, Report& report) {
  Draft draft{.place = place};
  if (const Node* name = fields.require("counter")) {
    draft.name = read_text(*name, "`counter`", report).value_or("?");
    if (draft.name.empty()) report.mistake(name->place, "`counter` is empty; give it a name");
  }
  if (const Node* window = fields.require("window"))
    draft.window = read_calendar_window(*window, "`window`", report);
  read_increment(fields, draft.limit, report);
  read_options(fields, draft, report);
  return draft;
}

/// The same however the conditions are ordered or spelt.
std::string hash_of(const std::vector<Condition>& guard) {
  if (guard.empty()) return {};
  auto parts = json::array_of(guard, &Condition::signature);
  std::ranges::sort(parts);
  return crypto::to_hex(crypto::sha256(text::join(parts, "")).substr(0, 8));
}

std::string identity_of(const Counter& counter) {
  return fmt::format(R"({},{},{},"{}","{}","{}")", json::quote(counter.file), json::quote(counter.tool),
                     json::quote(counter.name), counter.guard, counter.window.name(),
                     kScopes.at(static_cast<std::size_t>(counter.scope)));
}

void add_limit(Draft draft, const std::string& tool, Rule& rule, Loader& loader) {
  Counter counter{.file = loader.counter_space,
                  .tool = tool,
                  .name = draft.name,
                  .guard = draft.name.empty() ? hash_of(rule.guard) : "",
                  .window = draft.window,
                  .scope = draft.scope.value_or(draft.window.calendar ? Scope::global : Scope::grant),
                  .zone = loader.file.zone};
  counter.identity = identity_of(counter);
  const std::string increment = draft.limit.increment_text();
  const auto [shared, is_new] =
      loader.counters.try_emplace(counter.identity, Loader::Shared{nullptr, increment, draft.place});
  if (is_new) {
    shared->second.counter = &loader.file.counters.emplace_back(std::move(counter));
    if (!draft.name.empty())
      loader.named_counters.emplace(state_path(tool, draft.name), shared->second.counter);
  } else if (shared->second.increment != increment) {
    loader.report.mistake(
        draft.place, "the counter {} grows by {} here but by {} on line {}; make them agree, or rename one",
        text::quote(draft.name), increment, shared->second.increment, shared->second.place.line);
  }
  draft.limit.counter = shared->second.counter;
  rule.limits.push_back(std::move(draft.limit));
}

/// Conditions on a rule's own counter are its limit, and are met by the count after the call.
void take_bounds(const std::string& path, Draft& draft, Rule& rule, Report& report) {
  const auto is_own = [&path](const Condition& condition) { return condition.paths.front().text == path; };
  for (const Condition& condition : rule.guard) {
    if (is_own(condition)) {
      report.mistake(condition.place,
                     "a rule's guard cannot test the counter that the rule "
                     "charges; move `state` to a rule of its own");
    }
  }
  for (const Condition& condition : rule.requirements) {
    if (!is_own(condition)) continue;
    const Test test = condition.op->test;
    if (test != Test::lt && test != Test::lte) {
      report.mistake(condition.place, "a rule limits its own counter with `lte` or `lt`, not `{}`",
                     condition.op->name);
    } else if (const Limit bounded{.bound = condition.thresholds.front(), .strict = test == Test::lt};
               bounded.most() < draft.limit.most()) {
      draft.limit.bound = bounded.bound;
      draft.limit.strict = bounded.strict;
    }
  }
  std::erase_if(rule.requirements, is_own);
}

}  // namespace

void read_rule_limits(const Fields& fields, const std::string& tool, Rule& rule, Loader& loader) {
  static const Keys kStateKeys{"counter", "window", "increment", "increment_from", "scope", "count_errors"};
  Report& report = loader.report;
  const Node* rate = fields.find("rate_limit");
  const Node* state = fields.find("state");
  if (rate != nullptr) {
    Draft draft = rate->is(Node::Kind::map) ? read_long_rate(*rate, report) : read_short_rate(*rate, report);
    read_options(fields, draft, report);
    add_limit(std::move(draft), tool, rule, loader);
  }
  if (state != nullptr) {
    Draft draft = read_named(Fields(*state, "`state`", kStateKeys, report), state->place, report);
    read_options(fields, draft, report);
    take_bounds(state_path(tool, draft.name), draft, rule, report);
    add_limit(std::move(draft), tool, rule, loader);
  }
  for (const std::string_view key : {"scope", "count_errors"}) {
    if (const auto* entry = fields.entry(key); entry != nullptr && rule.limits.empty()) {
      report.mistake(entry->place,
                     "`{}` has no `rate_limit` or `state` beside it; move it to the limit that it is for",
                     key);
    }
  }
}

void read_budgets(const Node& node, const std::string& shared_as, Loader& loader) {
  static const Keys kKeys{"window", "max", "scope", "count_errors"};
  Report& report = loader.report;
  if (!node.is(Node::Kind::map) && !node.is(Node::Kind::null))
    report.mistake(node.place,
                   "`budgets` must be a map of names, as in `budgets: {spend: {window: month, max: 500}}`");
  for (const auto& [name, place, value] : node.entries) {
    const Fields fields(*value, "the budget " + text::quote(name), kKeys, report);
    Draft draft;
    if (const Node* window = fields.require("window"))
      draft.window = read_calendar_window(*window, "`window`", report);
    if (const Node* most = fields.require("max")) draft.limit.bound = read_amount(*most, "`max`", report);
    read_options(fields, draft, report);
    Counter& counter = loader.file.counters.emplace_back(Counter{.file = shared_as,
                                                                 .tool = "*",
                                                                 .name = name,
                                                                 .guard = Counter::kBudgetGuard,
                                                                 .window = draft.window,
                                                                 .scope = draft.scope.value_or(Scope::global),
                                                                 .zone = loader.file.zone,
                                                                 .is_budget = true,
                                                                 .budget_in = loader.counter_space,
                                                                 .spans_servers = !shared_as.empty()});
    counter.identity = identity_of(counter);
    draft.limit.counter = &counter;
    if (!loader.budgets.try_emplace(name, std::move(draft.limit)).second)
      report.mistake(place, "another file of this policy has a budget {} too; rename or remove one",
                     text::quote(name));
  }
}

void read_charge(const Fields& fields, Rule& rule, Loader& loader) {
  const Node* name = fields.require("budget");
  if (name == nullptr) return;
  const auto budget = loader.budgets.find(name->text);
  if (budget == loader.budgets.end()) {
    Keys known;
    for (const auto& [each, limit] : loader.budgets) known.push_back(each);
    loader.report.mistake(name->place, "there is no budget {}; {}", describe(*name),
                          known.empty() ? "add it under `budgets`, here or in an included file"
                                        : document::suggest(name->text, known));
    return;
  }
  Limit& limit = rule.limits.emplace_back(budget->second);
  read_increment(fields, limit, loader.report);
  limit.count_errors |= fields.flag("count_errors");
}

void read_limit_block(const Fields& fields, const std::string& tool, Rule& rule, Loader& loader) {
  Draft draft = read_named(fields, rule.place, loader.report);
  if (const Node* most = fields.require("max"))
    draft.limit.bound = read_amount(*most, "`max`", loader.report);
  add_limit(std::move(draft), tool, rule, loader);
}

}  // namespace callgate::policy
