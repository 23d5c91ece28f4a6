#pragma once

#include <fmt/core.h>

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

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::debug)) write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::info)) write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::warn)) write(Level::warn, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace callgate::log
