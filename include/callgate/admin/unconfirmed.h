#pragma once

#include <optional>
#include <string_view>

#include "callgate/json/writer.h"
#include "callgate/store/store.h"

namespace callgate::admin {

/// The audit record of a change that the store has not confirmed, and may carry out all the same. Nothing if
/// it was only asked to read.
std::optional<json::Members> unconfirmed_record(const store::Unavailable& failure, std::string_view by);

}  // namespace callgate::admin
