#include "callgate/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "callgate/base/text.h"

namespace callgate {
namespace {

struct Quantity {
  double number;
  std::string unit;
};

/// Takes a number and the letters after it from the front of `rest`.
std::optional<Quantity> take_quantity(std::string_view& rest) {
  if (rest.empty() || !text::is_digit(rest.front())) return std::nullopt;
  Quantity quantity{};
  const auto read = std::from_chars(rest.begin(), rest.end(), quantity.number, std::chars_format::fixed);
  if (read.ec != std::errc{}) return std::nullopt;
  rest = text::trim({read.ptr, rest.end()});
  const auto end = std::min(rest.find_first_of("0123456789 "), rest.size());
  quantity.unit = text::lower(rest.substr(0, end));
  rest = text::trim(rest.substr(end));
  return quantity;
}

std::optional<double> milliseconds_in(std::string_view unit) {
  if (unit == "ms") return 1;
  if (text::is_among(unit, {"s", "sec", "secs", "second", "seconds"})) return 1e3;
  if (text::is_among(unit, {"m", "min", "mins", "minute", "minutes"})) return 60e3;
  if (text::is_among(unit, {"h", "hr", "hrs", "hour", "hours"})) return 3600e3;
  if (text::is_among(unit, {"d", "day", "days"})) return 86400e3;
  return std::nullopt;
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr double kTenYears = 3650 * 86400e3;
  text = text::trim(text);
  double total = 0;
  for (bool first = true; first || !text.empty(); first = false) {
    const auto part = take_quantity(text);
    if (!part) return std::nullopt;
    const auto scale = milliseconds_in(first && text.empty() && part->unit.empty() ? "s" : part->unit);
    if (!scale) return std::nullopt;
    total += part->number * *scale;
  }
  if (total > kTenYears) return std::nullopt;
  return Duration(std::llround(total));
}

std::string format_duration(Duration duration) {
  const auto ms = duration.count();
  if (ms < 10'000 && ms % 1000 != 0) return fmt::format("{} ms", ms);
  const auto seconds = (ms + 999) / 1000;
  if (seconds < 120) return fmt::format("{} s", seconds);
  const auto minutes = (seconds + 59) / 60;
  if (minutes < 60) return fmt::format("{} min", minutes);
  if (minutes % 60 == 0) return fmt::format("{} h", minutes / 60);
  return fmt::format("{} h {} min", minutes / 60, minutes % 60);
}

std::optional<std::size_t> parse_size(std::string_view text) {
  constexpr double kTebibyte = 1024.0 * 1024 * 1024 * 1024;
  text = text::trim(text);
  const auto size = take_quantity(text);
  if (!size || !text.empty()) return std::nullopt;
  double bytes = size->number;
  if (text::is_among(size->unit, {"k", "kb", "kib"})) {
    bytes *= kKiB;
  } else if (text::is_among(size->unit, {"m", "mb", "mib"})) {
    bytes *= kMiB;
  } else if (text::is_among(size->unit, {"g", "gb", "gib"})) {
    bytes *= kKiB * kMiB;
  } else if (!text::is_among(size->unit, {"", "b"})) {
    return std::nullopt;
  }
  if (bytes > kTebibyte) return std::nullopt;
  return static_cast<std::size_t>(bytes);
}

std::string format_size(std::size_t bytes) {
  if (bytes >= kMiB && bytes % kMiB == 0) return fmt::format("{} MiB", bytes / kMiB);
  if (bytes >= kKiB && bytes % kKiB == 0) return fmt::format("{} KiB", bytes / kKiB);
  return fmt::format("{} bytes", bytes);
}

}  // namespace callgate
