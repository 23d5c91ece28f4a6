#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace callgate::json {

struct Oversized {
  std::size_t number;  ///< which one it is, counting all numbers from 0
  std::string spelling;
};

struct Repaired {
  std::string text;
  std::vector<Oversized> oversized;
};

/// A copy of `text` for parsing only, with each lone surrogate escape turned to U+FFFD and each oversized
/// number to 0. It is JSON exactly when `text` is.
Repaired repair(std::string_view text);

/// Reading rounds long numbers and replaces lone surrogates, where a server may do neither. If well-formed
/// `text` has any, this gives JSON of the same shape in which each is a string of its spelling, and unlike
/// any other string.
std::optional<std::string> spell_out(std::string_view text);

/// Whether `token` is one number in JSON's grammar.
bool is_number(std::string_view token);

}  // namespace callgate::json
