#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "callgate/policy/policy.h"
#include "formula.h"

namespace callgate::diff {

/// One thing that a rule does to the calls for which a formula holds.
struct Demand {
  enum class Kind : std::uint8_t { refuses, asks, limits, checks_schema };

  Kind kind;
  const policy::File* file;
  const policy::Rule* rule;
  /// Null unless it comes of a limit.
  const policy::Limit* limit;
  std::string words;
  Formula applies;
  Formula spares = !applies;
  std::string signature = applies.signature();
};

/// A policy, with each entry's demands worked out when they are first wanted.
class Side {
 public:
  explicit Side(const policy::Policy& its_policy);

  const std::vector<Demand>& demands_of(const policy::File& file, const policy::ToolEntry& entry);
  /// That the amount which a limit counts stands in this relation to a number.
  Formula amount_is(const policy::Limit& limit, std::string_view op, Amount number, const policy::File& file);

  const Formula& name_is(const std::string& tool);

  const policy::Policy& policy;
  /// The files that are not in shadow mode.
  std::vector<const policy::File*> enforced;

 private:
  policy::Condition& add_condition(policy::Path path, std::string_view op);
  void add_rule(const policy::File& file, const policy::Rule& rule, std::vector<Demand>& demands);

  std::map<const policy::ToolEntry*, std::vector<Demand>> demands_;
  /// These are made up for the comparison, and belong to no file.
  std::deque<policy::Condition> conditions_;
  std::deque<Formula> names_;
};

/// Entries that are known to apply to some tools.
using Entries = std::vector<std::pair<const policy::File*, const policy::ToolEntry*>>;

/// Gives the demands of those entries whose files are enforced.
std::vector<const Demand*> demands_of(Side& side, const Entries& entries);

}  // namespace callgate::diff
