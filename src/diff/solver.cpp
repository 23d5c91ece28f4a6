#include "solver.h"

#include <algorithm>
#include <optional>
#include <set>

#include "regex_forms.h"
#include "values.h"

namespace callgate::diff {
namespace {

using policy::Condition;

bool covers_choice(policy::Test test, std::string_view outer, std::string_view inner) {
  if (test == policy::Test::path && outer.ends_with("/**"))
    return inner.starts_with(outer.substr(0, outer.size() - 2));
  if (test == policy::Test::path && outer.ends_with("/*") &&
      inner.starts_with(outer.substr(0, outer.size() - 1))) {
    const auto name = inner.substr(outer.size() - 1);
    return !name.empty() && !text::contains(name, "/") && !text::contains(name, "**");
  }
  return inner == outer ||
         (test == policy::Test::host && outer.starts_with("*.") && inner.ends_with(outer.substr(1)));
}

/// True only if the test of `outer` says yes wherever that of `inner` does, and that of `inner` says no
/// wherever that of `outer` does.
bool is_within(const Condition& inner, const Condition& outer) {
  using policy::Test;
  const Test test = inner.op->test;
  if (test != outer.op->test || inner.ignore_case != outer.ignore_case) return false;
  // A lone path's last key can give a secret away.
  if (test == Test::secret && (inner.paths.size() == 1) != (outer.paths.size() == 1)) return false;
  const json::Value few = inner.value.value();
  const json::Value many = outer.value.value();
  if (json::canonical(few) == json::canonical(many)) return true;
  if (test == Test::max_length) return few.node().integer <= many.node().integer;
  if (test == Test::regex) return is_regex_within(few.string(), many.string());
  if (test != Test::among && test != Test::path && test != Test::host && test != Test::sql) return false;
  const auto some = json::strings_of(few);
  const auto more = json::strings_of(many);
  const auto is_string = [](json::Value list) {
    return std::all_of(&list.node() + 1, list.node().next(),
                       [](const json::Node& node) { return node.type == json::Type::string; });
  };
  if (!is_string(few) || !is_string(many) || (some.empty() && test != Test::sql)) return false;
  return std::ranges::all_of(some, [&](const std::string& one) {
    return std::ranges::any_of(more,
                               [&](const std::string& other) { return covers_choice(test, other, one); });
  });
}

/// Whether no value can pass the first and settle the second.
bool rules_out(const Atom& passed, const Atom& settled) {
  if (passed.kind != Atom::Kind::passes || settled.kind != Atom::Kind::settles ||
      passed.wants_yes() != settled.wants_yes())
    return false;
  return passed.wants_yes() ? is_within(*passed.condition, *settled.condition)
                            : is_within(*settled.condition, *passed.condition);
}

/// Whether one value may meet them all.
bool may_be_met_at_once(Atoms atoms) {
  // The tests say nothing of absent values, so this says only that no value which is there will do.
  const bool excludes_values = std::ranges::any_of(atoms, [atoms](const Atom* one) {
    return !is_simple(*one->condition) &&
           std::ranges::any_of(atoms, [one](const Atom* other) { return rules_out(*one, *other); });
  });
  for (const Candidate& candidate : classes_for(atoms)) {
    if (excludes_values && candidate.kind == Candidate::Kind::value && candidate.text != "null") continue;
    const Probe probe(candidate, *atoms.front()->path);
    if (std::ranges::all_of(
            atoms, [&probe](const Atom* atom) { return !probe.can_decide(*atom) || probe.meets(*atom); }))
      return true;
  }
  return false;
}

/// Where a path leads to many values, each claim about some of them may be met by another.
bool may_be_met(const std::vector<const Atom*>& atoms) {
  if (!atoms.front()->path->ranges() || std::ranges::all_of(atoms, &Atom::is_about_all))
    return may_be_met_at_once(atoms);
  return std::ranges::all_of(atoms, [&atoms](const Atom* one) {
    if (one->is_about_all()) return true;
    std::vector<const Atom*> together{one};
    std::ranges::copy_if(atoms, std::back_inserter(together), &Atom::is_about_all);
    return may_be_met_at_once(together);
  });
}

/// A search by cases, which takes the choice with the fewest ways first.
class Solver {
 public:
  explicit Solver(const std::function<bool(const Model&)>& take) : take_(take) {}

  bool run(const std::vector<const Formula*>& formulas) {
    if (auto start = assume({}, formulas)) explore(*start);
    return models_ > 0 || steps_ > kMostSteps;
  }

 private:
  static constexpr std::size_t kMostSteps = 20'000;
  static constexpr std::size_t kMostModels = 32;

  struct Case {
    Model model;
    /// Formulas of which some part has yet to be chosen.
    std::vector<const Formula*> choices;
  };

  static void add(const Formula& formula, Case& to, std::set<std::string_view>& touched) {
    if (formula.kind == Formula::Kind::atom) {
      to.model[formula.atom.variable].push_back(&formula.atom);
      touched.insert(formula.atom.variable);
    } else if (formula.kind == Formula::Kind::any) {
      to.choices.push_back(&formula);
    } else {
      for (const Formula& part : formula.parts) add(part, to, touched);
    }
  }

  std::optional<Case> assume(Case known, const std::vector<const Formula*>& formulas) {
    ++steps_;
    std::set<std::string_view> touched;
    for (const Formula* formula : formulas) add(*formula, known, touched);
    const bool is_possible = std::ranges::all_of(
        touched, [&known](auto variable) { return may_be_met(known.model.at(variable)); });
    return is_possible ? std::optional(std::move(known)) : std::nullopt;
  }

  /// True if the search is over.
  bool explore(const Case& known) {
    if (steps_ > kMostSteps) return true;
    if (known.choices.empty()) return ++models_ == kMostModels || !take_ || take_(known.model);
    std::optional<std::vector<Case>> fewest;
    for (const Formula* choice : known.choices) {
      Case rest = known;
      std::erase(rest.choices, choice);
      std::vector<Case> ways;
      for (const Formula& part : choice->parts) {
        if (auto way = assume(rest, {&part})) ways.push_back(std::move(*way));
      }
      if (!fewest || ways.size() < fewest->size()) fewest = std::move(ways);
      if (fewest->size() <= 1) break;
    }
    return std::ranges::any_of(*fewest, [this](const Case& way) { return explore(way); });
  }

  const std::function<bool(const Model&)>& take_;
  std::size_t steps_ = 0;
  std::size_t models_ = 0;
};

}  // namespace

bool may_hold(const std::vector<const Formula*>& formulas, const std::function<bool(const Model&)>& take) {
  return Solver(take).run(formulas);
}

}  // namespace callgate::diff
