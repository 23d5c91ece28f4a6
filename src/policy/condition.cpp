#include "callgate/policy/condition.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "call_facts.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/policy/sql.h"
#include "callgate/secrets/detector.h"
#include "compare.h"

namespace callgate::policy {
namespace {

using json::Type;
using json::Value;

constexpr std::array kOperators{
    Operator{"eq", Test::equal, false, "be", "is"},
    Operator{"neq", Test::equal, true, "not be", "is not"},
    Operator{"in", Test::among, false, "be one of", "is one of"},
    Operator{"not_in", Test::among, true, "be none of", "is none of"},
    Operator{"lt", Test::lt, false, "be below", "is below"},
    Operator{"lte", Test::lte, false, "be at most", "is at most"},
    Operator{"gt", Test::gt, false, "be above", "is above"},
    Operator{"gte", Test::gte, false, "be at least", "is at least"},
    Operator{"regex", Test::regex, false, "match", "matches"},
    Operator{"not_regex", Test::regex, true, "not match", "does not match"},
    Operator{"contains", Test::contains, false, "contain", "contains"},
    Operator{"not_contains", Test::contains, true, "not contain", "does not contain"},
    Operator{"exists", Test::exists, false, "be", "is"},
    Operator{"max_length", Test::max_length, false, "have a length of at most", "has a length of at most"},
    Operator{"path_in", Test::path, false, "be a path in", "is a path in"},
    Operator{"path_not_in", Test::path, true, "be a path outside", "is a path outside"},
    Operator{"host_in", Test::host, false, "be a URL on one of", "is a URL on one of"},
    Operator{"host_not_in", Test::host, true, "be a URL on none of", "is a URL on none of"},
    Operator{"sql_read_only", Test::sql, false, "be", "is"},
    Operator{"not_sql_read_only", Test::sql, true, "not be", "is not"},
    Operator{"contains_secret", Test::secret, false, "contain", "contains"},
    Operator{"not_contains_secret", Test::secret, true, "not contain", "does not contain"},
    Operator{"from_untrusted", Test::from_untrusted, false, "be", "is"},
    Operator{"not_from_untrusted", Test::from_untrusted, true, "not be", "is not"},
    Operator{"unfamiliar", Test::unfamiliar, false, "be", "is"},
    Operator{"not_unfamiliar", Test::unfamiliar, true, "not be", "is not"},
    Operator{"unfamiliar_address", Test::unfamiliar_address, false, "contain", "contains"},
    Operator{"not_unfamiliar_address", Test::unfamiliar_address, true, "not contain", "does not contain"},
    Operator{"unseen_link", Test::unseen_link, false, "be", "is"},
    Operator{"not_unseen_link", Test::unseen_link, true, "not be", "is not"},
};

constexpr std::string_view kAbsent = "is missing";

Truth is_short_enough(Value given, Value most) {
  if (!given.is(Type::string) && !given.is(Type::array)) return Truth::doubt(kOtherType);
  const std::size_t length = given.is(Type::array) ? given.size() : text::count_characters(given.string());
  return length <= static_cast<std::size_t>(most.node().integer);
}

Truth test_value(const Condition& condition, Value given, CallFacts& facts) {
  const Value wanted = condition.value.value();
  switch (condition.op->test) {
    case Test::equal: return is_equal(given, wanted, condition.ignore_case);
    case Test::among: return condition.members.has(given);
    case Test::lt: return is_less(given, wanted);
    case Test::lte: return !is_less(wanted, given);
    case Test::gt: return is_less(wanted, given);
    case Test::gte: return !is_less(given, wanted);
    case Test::contains: return contains(given, wanted, condition.ignore_case);
    case Test::max_length: return is_short_enough(given, wanted);
    default: break;
  }
  if (!given.is(Type::string)) return Truth::doubt(kOtherType);
  const std::string_view string = given.string();
  if (condition.op->test == Test::path)
    return condition.globs.match(string, condition.ignore_case, facts.links());
  if (condition.op->test == Test::host) return condition.hosts.match(string);
  if (condition.op->test == Test::sql) return only_reads(string, condition.functions);
  return RE2::PartialMatch({string.data(), string.size()}, *condition.regex);
}

bool holds_secret(const Condition& condition, Value given) {
  const auto& steps = condition.paths.front().steps;
  return secrets::holds_secret(given, condition.paths.size() == 1 && !steps.empty() ? steps.back().key : "");
}

Finding judge(const Condition& condition, Use use, const Found& found, CallFacts& facts) {
  const Operator& op = *condition.op;
  const bool is_guard = use == Use::guard;
  if (!found.doubt.empty()) return {is_guard, found.doubt};
  if (op.test == Test::exists) return {found.value.given() == condition.value.value().is_true()};
  if (op.test == Test::secret) return {holds_secret(condition, found.value) != op.negated};
  if (op.asks_provenance()) return {facts.ask_provenance(condition, found.value) != op.negated};
  if (!found.value.given()) return {is_guard && (op.orders() || op.negated), kAbsent};
  const Truth truth = test_value(condition, found.value, facts);
  return {truth.doubtful() ? is_guard : truth.yes() != op.negated, truth.why()};
}

/// Whether a value that `**` has led to is of a kind that the operator is about.
bool is_meant(const Condition& condition, Value given) {
  const Value wanted = condition.value.value();
  const auto is_alike = [given](Value other) {
    return other.type() == given.type() ||
           (given.is(Type::string) && other.type() == resembles(given.string()));
  };
  if (condition.op->test == Test::among) return condition.members.has_any_like(given);
  if (condition.op->test == Test::exists || condition.op->asks_provenance()) return true;
  const bool has_own_type =
      condition.op->orders() || condition.op->test == Test::equal || condition.op->test == Test::contains;
  return has_own_type ? is_alike(wanted) : given.is(Type::string);
}

/// A ban also covers what `**` would pass over, but which can carry the same text: keys, and the digits of
/// numbers.
bool meets_ban(const Condition& condition, Use use, Value given, CallFacts& facts) {
  if ((use == Use::guard) == condition.op->negated || condition.op->test == Test::exists ||
      condition.op->test >= Test::secret || condition.op->orders())
    return false;
  json::Owned spelt;
  spelt.add_string(given.is(Type::string) ? std::string(given.string()) : json::canonical(given));
  const Truth is_banned = test_value(condition, spelt.value(), facts);
  // Every plain key would be in doubt as a path or a URL, so doubt counts only for one that looks the part.
  const auto words = given.string();
  return is_banned.yes() || (is_banned.doubtful() && (words.starts_with('.') ||
                                                      words.find_first_of("/\\") != std::string_view::npos));
}

/// Nothing, unless this place settles the condition.
std::optional<Finding> settling_finding(const Condition& condition, Use use, const Found& found,
                                        CallFacts& facts) {
  if (condition.is_list && found.is_absent()) return std::nullopt;
  if (found.reach == Found::Reach::key ||
      (found.reach == Found::Reach::leaf && !is_meant(condition, found.value)))
    return meets_ban(condition, use, found.value, facts) ? std::optional(Finding{use == Use::guard})
                                                         : std::nullopt;
  const Finding finding = judge(condition, use, found, facts);
  return finding.holds == (use == Use::guard) ? std::optional(finding) : std::nullopt;
}

bool test_count(const Condition& condition, Amount count) {
  const auto& thresholds = condition.thresholds;
  switch (condition.op->test) {
    case Test::lt: return count < thresholds.front();
    case Test::lte: return count <= thresholds.front();
    case Test::gt: return count > thresholds.front();
    case Test::gte: return count >= thresholds.front();
    default: return (std::ranges::find(thresholds, count) != thresholds.end()) != condition.op->negated;
  }
}

std::string sentence(const Condition& condition, std::string_view verb) {
  constexpr std::size_t kLongestValue = 300;
  const auto subject = std::views::transform(condition.paths, &Path::text);
  const Value value = condition.value.value();
  std::string object = condition.regex ? std::string(value.string()) : json::canonical(value);
  if (condition.op->test == Test::exists) object = value.is_true() ? "given" : "left out";
  if (condition.op->test == Test::path && object == R"(["secrets"])")
    object = "the usual secret files, such as .env and private keys";
  if (condition.op->test == Test::sql) object = "one SQL statement that only reads";
  if (condition.op->test == Test::secret) object = "a credential";
  if (condition.op->test == Test::from_untrusted) object = "copied from untrusted content";
  if (condition.op->test == Test::unfamiliar) object = "an unfamiliar destination";
  if (condition.op->test == Test::unfamiliar_address) object = "an unfamiliar address or link";
  if (condition.op->test == Test::unseen_link) object = "a link that no result had";
  return fmt::format("{} {} {}", fmt::join(subject, ", "), verb, text::excerpt(object, kLongestValue));
}

}  // namespace

std::span<const Operator> operators() {
  return kOperators;
}

const Operator* find_operator(std::string_view name) {
  return &*std::ranges::find(operators(), name, &Operator::name);
}

std::string Condition::signature() const {
  std::string text = is_list ? "list" : "";
  for (const Path& path : paths) text += json::quote(path.text);
  return text + fmt::format("{} {} {}\n", op->name, ignore_case, json::canonical(value.value()));
}

std::string Condition::as_requirement() const {
  return sentence(*this, fmt::format("must {}", op->must));
}

std::string Condition::as_statement() const {
  return sentence(*this, op->does);
}

std::string describe_all(const std::vector<Condition>& conditions, std::string (Condition::*words)() const) {
  return fmt::to_string(fmt::join(std::views::transform(conditions, words), " and "));
}

Finding evaluate(const Condition& condition, Use use, CallFacts& facts) {
  if (condition.counter != nullptr) {
    return {test_count(condition, facts.count(*condition.counter, condition.thresholds))};
  }
  // One place settles it: for a requirement the first that fails, for a guard the first that holds.
  struct Search {
    const Condition& condition;
    Use use;
    CallFacts& facts;
    std::optional<Finding> settled;
    std::size_t absent = 0;
  } search{condition, use, facts};
  for (const Path& path : condition.paths) {
    walk(path, facts.root(path.root), [&search](const Found& found) {
      search.absent += found.is_absent() ? 1 : 0;
      if (const auto finding = settling_finding(search.condition, search.use, found, search.facts))
        search.settled = finding;
      // An approver is told of every value that is suspect, and not only of the first.
      return !search.settled || search.condition.op->asks_provenance();
    });
    if (search.settled && !condition.op->asks_provenance()) break;
  }
  if (search.settled) return *search.settled;
  if (search.absent == condition.paths.size() && is_settled_by_absence(condition, use))
    return judge(condition, use, {}, facts);
  return {use == Use::requirement};
}

bool settles(const Condition& condition, Use use, const Found& found) {
  const Call none;
  CallFacts facts(none);
  return settling_finding(condition, use, found, facts).has_value();
}

bool is_settled_by_absence(const Condition& condition, Use use) {
  if (!condition.is_list) return false;
  return condition.op->orders() || (condition.op->test == Test::exists &&
                                    condition.value.value().is_true() == (use == Use::requirement));
}

}  // namespace callgate::policy
