#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>

/// The operator's log, on standard error. Each entry is one line, whatever its text holds.
namespace callgate::log {

enum class Level : std::uint8_t { debug, info, warn, error };

void set_level(Level level);
bool enabled(Level level);
[[gnu::cold]] void write(Level level, std::string_view line);
/// Writes at any level, for what the user cannot do without.
void announce(std::string_view line);

template <Level Least>
struct Writer {
  template <typename... Args>
  void operator()(fmt::format_string<Args...> format, Args&&... args) const {
    if (enabled(Least)) write(Least, fmt::format(format, std::forward<Args>(args)...));
  }
};
inline constexpr Writer<Level::debug> debug;
inline constexpr Writer<Level::info> info;
inline constexpr Writer<Level::warn> warn;
inline constexpr Writer<Level::error> error;

}  // namespace callgate::log
