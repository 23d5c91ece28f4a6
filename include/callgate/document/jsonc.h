#pragma once

#include <string>
#include <string_view>

namespace callgate::document {

/// Takes JSON as editors keep their settings, and puts spaces in the place of comments, of commas before
/// closing brackets and of a byte order mark. All else stays where it is.
std::string as_plain_json(std::string_view bytes);

}  // namespace callgate::document
