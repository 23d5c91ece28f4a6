#pragma once

#include <optional>
#include <string>
#include <vector>

#include "callgate/policy/decide.h"

namespace callgate::policy {

/// On what terms a caller may call a tool.
struct Terms {
  /// The last is for a tool that asks about every call.
  enum class Kind : std::uint8_t { freely, under_conditions, with_approval };
  static constexpr std::array<std::string_view, 3> kKinds{"freely", "under conditions", "with approval"};

  /// A name, or a pattern. A pattern's terms are for those of its tools that have none of their own.
  std::string tool;
  Kind kind = Kind::freely;
  std::vector<std::string> details;
};

/// For the tools that the pattern `wanted` matches, and that the caller may call at all. Unless the caller
/// `is_known`, its name and roles could be any.
std::vector<Terms> terms_for(const Policy& policy, const Caller& caller, bool is_known,
                             std::string_view wanted);

/// Whether the terms may differ between two callers who have the same roles.
bool reads_caller_name(const Policy& policy);

}  // namespace callgate::policy
