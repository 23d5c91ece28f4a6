#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace callgate::policy {

/// Whether `text` matches `pattern`, in which `*` stands for any run of characters and nothing else is
/// special.
bool matches(std::string_view pattern, std::string_view text);

inline bool is_pattern(std::string_view name) {
  return name.find('*') != std::string_view::npos;
}

/// A pattern whose names match both, or nothing if no name does. It is one of the two if that is within the
/// other.
std::optional<std::string> overlap_of(std::string_view one, std::string_view other);

/// What is left of a name when letter case and surrounding white space are ignored.
std::string loose_name(std::string_view name);

}  // namespace callgate::policy
