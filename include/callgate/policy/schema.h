#pragma once

#include <string>
#include <string_view>

#include "callgate/json/value.h"

/// What the policy needs to know of tools' JSON Schemas.
namespace callgate::policy {

/// A tool's definition as JSON text that is the same for two whose schemas differ only in how they are
/// written, such as in the order of `required`.
std::string normal_definition(json::Value tool);

/// A schema that a result still fits after any of its values is masked. Its shape and its types stay.
std::string admitting_masks(json::Value schema);

}  // namespace callgate::policy
