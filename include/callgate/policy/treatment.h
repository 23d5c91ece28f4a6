#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>
#include <vector>

#include "callgate/policy/decide.h"

namespace callgate::policy {

/// What a policy does to one tool, whatever the call. Included files in shadow mode do not count, unless
/// the first is in shadow mode too; then all count as if they were enforced.
struct Treatment {
  /// The most restrictive effects come first.
  enum class Effect : std::uint8_t {
    hidden,
    not_listed,
    denied,
    roles,
    asks,
    conditions,
    limited,
    redacted,
    marks
  };
  static constexpr std::array<std::string_view, 9> kEffects{
      "hidden", "not_listed", "denied", "roles", "asks", "conditions", "limited", "redacted", "marks"};

  struct Part : Step {
    /// The code of the refusal that this rule can give, if any.
    std::optional<Code> refusal;
  };

  std::bitset<kEffects.size()> effects;
  /// In the order in which they run. One that `refuses` or `asks` does so to every call.
  std::vector<Part> rules;

  static Treatment of(const Policy& policy, std::string_view tool);

  [[nodiscard]] bool has(Effect effect) const { return effects[static_cast<std::size_t>(effect)]; }
  /// The first rule that does this to every call, or null.
  [[nodiscard]] const Step* first_that(Step::Effect does) const;
};

}  // namespace callgate::policy
