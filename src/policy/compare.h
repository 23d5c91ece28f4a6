#pragma once

#include "callgate/json/value.h"
#include "callgate/policy/truth.h"

/// Compares a call's value with a policy's. Neither is missing or null.
namespace callgate::policy {

inline constexpr std::string_view kOtherType = "has another type";

/// What a lenient server might turn a string into.
json::Type resembles(std::string_view string);

Truth is_less(json::Value a, json::Value b);
Truth is_equal(json::Value given, json::Value wanted, bool ignore_case);
Truth contains(json::Value given, json::Value part, bool ignore_case);

}  // namespace callgate::policy
