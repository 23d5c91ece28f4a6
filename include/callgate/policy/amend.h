#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "callgate/policy/load.h"

namespace callgate::policy {

/// A small change to how a policy treats one tool.
struct Amendment {
  /// All but `deny` also lift the tool's own `hide` and unguarded denials, and `allow` its unguarded
  /// approvals. Its conditions, limits and roles stay.
  enum class Kind : std::uint8_t { allow, deny, limit, approve };
  static constexpr std::array<std::string_view, 4> kKinds{"allow", "deny", "limit", "approve"};

  std::string tool;
  Kind kind;
  /// As `rate_limit` takes it.
  std::string limit;
};

/// `text` with that change made, and its comments kept. Throws std::runtime_error if the text has mistakes,
/// or if no edit of the tool's own lines would have that effect.
std::string amend(const std::string& file, std::string text, const ReadFile& read_included,
                  const Amendment& amendment);

}  // namespace callgate::policy
