#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>
#include <vector>

#include "callgate/policy/condition.h"

namespace callgate::policy {

/// Lets one imagined call stand for many. Whatever turns on a fact that is not known is taken in the call's
/// favour, so if it is refused or held, all of them are.
struct Unknowns {
  /// `name` is the tool's, where a pattern stands for several.
  enum class Fact : std::uint8_t { arguments, caller, session, name, definition };
  static constexpr std::array<std::string_view, 5> kFacts{"arguments", "caller", "session", "name",
                                                          "definition"};
  using Facts = std::bitset<kFacts.size()>;

  static Facts just(Fact fact) { return Facts().set(static_cast<std::size_t>(fact)); }

  /// The unknown facts that each of these reads.
  [[nodiscard]] Facts read_by(const Condition& condition) const;
  [[nodiscard]] Facts read_by(const Counter& counter) const;
  [[nodiscard]] std::vector<std::string_view> decisive_names() const;

  Facts unknown;
  /// The unknown facts by which the enforced files may treat a real call more strictly.
  Facts decisive;
};

}  // namespace callgate::policy
