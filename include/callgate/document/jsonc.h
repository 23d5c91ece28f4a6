#pragma once

#include <string>
#include <string_view>

#include "callgate/json/owned.h"

namespace callgate::document {

/// JSON as editors keep their settings: with comments, and commas before closing brackets. Throws
/// std::runtime_error.
json::Owned parse_jsonc(const std::string& file, std::string_view bytes);

}  // namespace callgate::document
