#pragma once

#include <cstddef>

#include "callgate/policy/sections.h"

namespace callgate::policy {

/// An effort of about a millisecond at worst.
inline constexpr std::size_t kBriefEffort = 200'000;

/// A bound on the work of deciding a call: the bytes that each condition may read, times what it may spend
/// on each. The count stops once it is above kBriefEffort.
std::size_t effort_for(Files files, std::string_view tool, json::Value args);

}  // namespace callgate::policy
