#include "callgate/base/amount.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/text.h"

namespace callgate {
namespace {

constexpr long kPlaces = 6;

std::optional<long> read_exponent(std::string_view digits) {
  // Beyond the length of any message, so that no run of zeros can offset it.
  constexpr std::uint64_t kHuge = std::uint64_t{1} << 40U;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.empty() || !std::ranges::all_of(digits, text::is_digit)) return std::nullopt;
  const auto size = static_cast<long>(std::min(text::parse_unsigned(digits).value_or(kHuge), kHuge));
  return negative ? -size : size;
}

}  // namespace

std::optional<Amount> Amount::read(std::string_view number, long scale, bool may_round) {
  const auto mark = std::min(number.find_first_of("eE"), number.size());
  const auto exponent = mark == number.size() ? 0 : read_exponent(number.substr(mark + 1));
  number = number.substr(0, mark);
  const auto point = std::min(number.find('.'), number.size());
  if (!exponent || point == 0) return std::nullopt;

  const Micros beyond = ceiling().micros_ + 1;
  long whole_digits = static_cast<long>(point) + *exponent + scale;
  Micros micros = 0;
  bool has_rest = false;
  for (std::size_t i = 0; i < number.size(); ++i) {
    if (i == point) continue;
    if (!text::is_digit(number[i])) return std::nullopt;
    if (whole_digits-- > 0) {
      micros = std::min(beyond, (micros * 10) + (number[i] - '0'));
    } else {
      has_rest = has_rest || number[i] != '0';
    }
  }
  while (whole_digits-- > 0 && micros != 0 && micros < beyond) micros *= 10;
  if (!may_round && (has_rest || micros == beyond)) return std::nullopt;
  return Amount(std::min(beyond, micros + (has_rest ? 1 : 0)));
}

std::optional<Amount> Amount::parse(std::string_view number) {
  return read(number, kPlaces, true);
}

std::optional<Amount> Amount::parse_exact(std::string_view number) {
  return read(number, kPlaces, false);
}

std::optional<Amount> Amount::from_micros(std::string_view digits) {
  return read(digits, 0, false);
}

std::string Amount::to_micros() const {
  return fmt::format("{}", micros_);
}

std::string Amount::to_string() const {
  if (micros_ % kUnit == 0) return fmt::format("{}", micros_ / kUnit);
  std::string digits = fmt::format("{}.{:06}", micros_ / kUnit, static_cast<int>(micros_ % kUnit));
  return digits.erase(digits.find_last_not_of('0') + 1);
}

}  // namespace callgate
