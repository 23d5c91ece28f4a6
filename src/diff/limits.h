#pragma once

#include <optional>
#include <span>

#include "callgate/diff/diff.h"
#include "demands.h"

namespace callgate::diff {

/// Whether calls that keep to `limit` also keep to `kept`, if both count them. Windows that open with a call
/// are compared by their rates.
bool is_as_strict(const policy::Limit& limit, const policy::Limit& kept);

/// Repeats the calls, as one caller or many and at once or over time, until only `loose` admits one.
std::optional<Example> overrun(const policy::Policy& loose, const policy::Policy& strict,
                               std::span<const Call> calls);

}  // namespace callgate::diff
