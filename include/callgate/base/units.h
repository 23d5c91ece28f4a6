#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace callgate {

using Duration = std::chrono::milliseconds;

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = kKiB * kKiB;

/// How far past a text's end its parser may look.
inline constexpr std::size_t kReadAhead = 64;

/// "500ms", "1.5s", "1h30m", "2 days"; a bare number is seconds. At most ten years.
std::optional<Duration> parse_duration(std::string_view text);
/// "250 ms", "42 s", "5 min", "2 h 30 min".
[[gnu::cold]] std::string format_duration(Duration duration);

/// "4096", "64KiB", "16M", "1 GB". All units are powers of 1024.
std::optional<std::size_t> parse_size(std::string_view text);
[[gnu::cold]] std::string format_size(std::size_t bytes);

}  // namespace callgate
