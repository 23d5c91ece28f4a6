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
  /// It takes the place of the tool's own `rate_limit`, where otherwise both hold.
  bool replaces = true;
};

/// A policy's first file, and what it loads as.
struct Revision {
  std::string text;
  std::shared_ptr<const Policy> policy;
};

/// Makes that change, and keeps the comments. Throws std::runtime_error if no edit of the tool's own lines
/// would have that effect.
Revision amend(Revision revision, const Amendment& amendment, const Loading& loading = {});

}  // namespace callgate::policy
