// RE2 does not show its syntax tree, so these write a pattern out as alternatives and read no further.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace callgate::diff {

/// Texts that a pattern is likely to match, one for each of its alternatives.
std::vector<std::string> regex_samples(std::string_view pattern);

/// True only if `outer` matches every text that `inner` does.
bool is_regex_within(std::string_view inner, std::string_view outer);

}  // namespace callgate::diff
