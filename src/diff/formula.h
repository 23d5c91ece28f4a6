#pragma once

#include <string>
#include <vector>

#include "callgate/policy/policy.h"

namespace callgate::diff {

/// A claim about what one path of a condition leads to.
struct Atom {
  /// `passes` and `absent` are claims about all that it leads to, and the others about some of it.
  enum class Kind : std::uint8_t { passes, settles, absent, present };

  Kind kind = Kind::passes;
  const policy::Condition* condition = nullptr;
  policy::Use use = policy::Use::requirement;
  const policy::Path* path = nullptr;
  const policy::File* file = nullptr;
  /// Equal for atoms that are about the same value, in either policy.
  std::string variable;

  [[nodiscard]] bool is_about_all() const { return kind == Kind::passes || kind == Kind::absent; }
  [[nodiscard]] bool tests_value() const { return kind <= Kind::settles; }
  /// What the operator's test must say, before any `not_`, for a value to pass.
  [[nodiscard]] bool wants_yes() const { return (use == policy::Use::requirement) != condition->op->negated; }
};

/// A claim about a call. With no parts, `all` is true and `any` is false.
struct Formula {
  enum class Kind : std::uint8_t { all, any, atom };

  Kind kind = Kind::all;
  std::vector<Formula> parts;
  Atom atom;

  /// That a condition of this file holds.
  static Formula of(const policy::Condition& condition, policy::Use use, const policy::File& file);
  static Formula of(const std::vector<policy::Condition>& conditions, policy::Use use,
                    const policy::File& file);

  Formula operator!() const;
  /// Equal for two that are the same.
  [[nodiscard]] std::string signature() const;
};

Formula operator&(Formula one, Formula other);
Formula operator|(Formula one, Formula other);

}  // namespace callgate::diff
