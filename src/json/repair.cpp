#include "callgate/json/repair.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "callgate/base/text.h"
#include "callgate/json/spans.h"

namespace callgate::json {
namespace {

constexpr std::size_t kEscapeSize = 6;  // \uXXXX

/// The code unit of a \u escape at `at`, or 0 if there is none.
unsigned code_unit(std::string_view text, std::size_t at) {
  if (at + kEscapeSize > text.size() || text.substr(at, 2) != "\\u") return 0;
  const auto digits = text.substr(at + 2, 4);
  unsigned unit = 0;
  return std::from_chars(digits.begin(), digits.end(), unit, 16).ptr == digits.end() ? unit : 0;
}

bool is_high(unsigned unit) {
  return unit >= 0xD800 && unit < 0xDC00;
}
bool is_low(unsigned unit) {
  return unit >= 0xDC00 && unit < 0xE000;
}

/// Mends the string that opens at `at`, and returns the place after it.
std::size_t repair_string(std::string& text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"';) {
    if (text[at] != '\\') {
      ++at;
    } else if (const auto unit = code_unit(text, at);
               is_high(unit) && is_low(code_unit(text, at + kEscapeSize))) {
      at += 2 * kEscapeSize;
    } else {
      if (is_high(unit) || is_low(unit)) text.replace(at + 2, 4, "fffd");
      at += 2;
    }
  }
  return at + 1;
}

template <typename Integer>
bool fits(std::string_view token) {
  Integer value = 0;
  return std::from_chars(token.begin(), token.end(), value).ec == std::errc{};
}

bool is_oversized(std::string_view token) {
  if (token.find_first_of(".eE") == std::string_view::npos) {
    return !fits<std::int64_t>(token) && !fits<std::uint64_t>(token);
  }
  return std::isinf(std::strtod(std::string(token).c_str(), nullptr));
}

/// Whether another number could be read as the same double.
bool may_be_rounded(std::string_view token) {
  constexpr std::ptrdiff_t kExactDigits = 15;
  if (token.find_first_of(".eE") == std::string_view::npos) return false;
  auto digits = token.substr(0, token.find_first_of("eE"));
  const auto first = digits.find_first_not_of("-0.");
  if (first == std::string_view::npos) return false;
  digits = digits.substr(first, digits.find_last_not_of("0.") + 1 - first);
  const double size = std::abs(std::strtod(std::string(token).c_str(), nullptr));
  return std::ranges::count_if(digits, text::is_digit) > kExactDigits || !std::isnormal(size) ||
         size >= 0x1p53;
}

std::string_view number_at(std::string_view text, std::size_t at) {
  return text.substr(at, text.find_first_not_of("0123456789+-.eE", at) - at);
}

}  // namespace

std::optional<std::string> spell_out(std::string_view text) {
  std::string spelt;
  bool has_any = false;
  for (std::size_t at = 0; at < text.size();) {
    auto token = text.substr(at, 1);
    bool is_lost = false;
    if (text[at] == '"') {
      token = text.substr(at, literal_size(text.substr(at)));
      std::string repaired(token);
      repair_string(repaired, 0);
      is_lost = repaired != token;
    } else if (text[at] == '-' || text::is_digit(text[at])) {
      token = number_at(text, at);
      is_lost = may_be_rounded(token);
    }
    if (is_lost) {
      spelt += quote(std::string("!").append(token));
    } else if (token.starts_with('"')) {
      spelt.append("\"=").append(token.substr(1));
    } else {
      spelt += token;
    }
    has_any = has_any || is_lost;
    at += token.size();
  }
  return has_any ? std::optional(std::move(spelt)) : std::nullopt;
}

bool is_number(std::string_view token) {
  const auto take = [&token](std::string_view choices) {
    const bool found = !token.empty() && text::contains(choices, token.substr(0, 1));
    if (found) token.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&token] {
    const std::size_t before = token.size();
    while (!token.empty() && text::is_digit(token.front())) token.remove_prefix(1);
    return token.size() < before;
  };
  take("-");
  if (!take("0") && !take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (take("eE")) {
    take("+-");
    if (!take_digits()) return false;
  }
  return token.empty();
}

Repaired repair(std::string_view text) {
  Repaired repaired{std::string(text), {}};
  std::size_t numbers = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == '"') {
      at = repair_string(repaired.text, at);
    } else if (text[at] == '-' || text::is_digit(text[at])) {
      const auto token = number_at(text, at);
      if (is_number(token) && is_oversized(token)) {
        repaired.text.replace(at, token.size(), token.size(), ' ');
        repaired.text[at] = '0';
        repaired.oversized.push_back({numbers, std::string(token)});
      }
      ++numbers;
      at += token.size();
    } else {
      ++at;
    }
  }
  return repaired;
}

}  // namespace callgate::json
