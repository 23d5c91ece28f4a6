#pragma once

#include <map>
#include <set>

#include "comparison.h"

namespace callgate::diff {

/// Compares the rules that two policies have for tools, and remembers which counters those share.
class RuleComparison {
 public:
  explicit RuleComparison(Comparison& comparison) : comparison_(comparison) {}

  /// `given` are the looser policy's entries for the subject.
  void compare(const Entries& kept, const Entries& given, const Comparison::Subject& subject);
  /// A limit that several tools share must still be one limit. This comes last.
  void compare_sharing();

 private:
  using Demands = std::vector<const Demand*>;
  using Subject = Comparison::Subject;

  /// The tools that charge one of the stricter policy's counters.
  struct Sharing {
    std::vector<std::pair<const Demand*, Subject>> uses;
    /// The other policy's counters that hold all of those uses as tightly.
    std::set<const policy::Counter*> holders;
  };

  void compare_roles(const Entries& kept, const Entries& given, const Subject& subject);
  void compare_approval(const Demand& kept, const Demands& given, const Subject& subject);
  void compare_schema(const Demand& kept, const Demands& given, const Subject& subject);
  /// `tools` is the name or pattern of those that make the charge.
  void compare_limit(const Demand& kept, const std::string& tools, const Demands& given,
                     const Subject& subject);
  /// A call's charges to a budget add up, so each needs a limit of its own. False if `other` is taken.
  bool match(const Demand& kept, const std::string& tools, const Demand& other);
  /// That the call counts toward the limit, and adds something.
  Formula charges(const Demand& limit);

  Comparison& comparison_;
  std::map<std::string, Sharing> sharing_;
  /// By budget and by the other policy's limit, the charges that it stands for, with their tools.
  std::map<std::tuple<const policy::Counter*, const policy::Counter*, const Demand*>,
           std::map<const Demand*, std::string>>
      matches_;
};

/// A subject whose calls have these names, and what it takes to get past these entries of the looser policy.
Comparison::Subject subject_of(std::string label, const std::vector<std::string>& names, const Entries& given,
                               Side& loose);
SideEffects side_effects_of(const Entries& entries);
/// All of a policy's entries that apply to a tool, or to every tool that a pattern matches.
Entries entries_of(const policy::Policy& policy, std::string_view tool);

}  // namespace callgate::diff
