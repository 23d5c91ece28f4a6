#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/document/diagnostics.h"
#include "callgate/json/owned.h"
#include "callgate/policy/counter.h"
#include "callgate/policy/file_globs.h"
#include "callgate/policy/hosts.h"
#include "callgate/policy/value_set.h"

namespace re2 {
class RE2;
}

namespace callgate::policy {

enum class Test : std::uint8_t {
  equal,
  among,
  lt,
  lte,
  gt,
  gte,
  regex,
  contains,
  exists,
  max_length,
  path,
  host,
  sql,
  secret,
  /// These four are in the order of provenance::Question.
  from_untrusted,
  unfamiliar,
  unfamiliar_address,
  unseen_link
};

struct Operator {
  std::string_view name;
  Test test;
  bool negated;
  /// Completes "must ...", before the value.
  std::string_view must;
  /// Follows the path, before the value.
  std::string_view does;

  [[nodiscard]] bool asks_provenance() const { return test >= Test::from_untrusted; }
  [[nodiscard]] bool orders() const { return test >= Test::lt && test <= Test::gte; }
};

std::span<const Operator> operators();
/// `name` must be that of an operator.
const Operator* find_operator(std::string_view name);

struct Condition {
  document::Place place;
  std::vector<Path> paths;
  /// The paths were written as a list, so those that are absent are passed over.
  bool is_list = false;
  const Operator* op = nullptr;
  json::Owned value;
  bool ignore_case = false;
  std::shared_ptr<const re2::RE2> regex;
  ValueSet members;
  FileGlobs globs;
  Hosts hosts;
  /// The functions that `sql_read_only` allows beside the built-in ones.
  std::vector<std::string> functions;
  /// For a `state.` path, with the numbers in `value`.
  const Counter* counter = nullptr;
  std::vector<Amount> thresholds;

  /// Equal for two that are the same, however they are spelt.
  [[nodiscard]] std::string signature() const;
  /// "args.amount must be at most 500".
  [[nodiscard]] std::string as_requirement() const;
  /// "args.amount is above 500".
  [[nodiscard]] std::string as_statement() const;
};

/// Describes each condition with `words`, and puts "and" between them.
std::string describe_all(const std::vector<Condition>& conditions,
                         std::string (Condition::*words)() const = &Condition::as_statement);

/// Doubt fails a requirement, and satisfies a guard.
enum class Use : std::uint8_t { requirement, guard };

struct Finding {
  bool holds = false;
  /// Completes "it ...", where the result comes from doubt or from absence. Else empty.
  std::string_view remark;
};

class CallFacts;
Finding evaluate(const Condition& condition, Use use, CallFacts& facts);

/// Whether one place fails a requirement, or satisfies a guard, and so settles it. No link is followed, and
/// the caller has read nothing.
bool settles(const Condition& condition, Use use, const Found& found);
/// Whether it is settled because none of its list of paths is present.
bool is_settled_by_absence(const Condition& condition, Use use);

}  // namespace callgate::policy
