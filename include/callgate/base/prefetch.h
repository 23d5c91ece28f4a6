#pragma once

#include <cstddef>

namespace callgate {

/// Asks for memory that will soon be used. Between two events of a call the kernel's work on the others has
/// pushed it out of the cache, and waiting for it line by line is much of what a call costs. Any address is
/// safe.
[[gnu::always_inline]] inline void prefetch(const void* start, std::size_t bytes) {
  constexpr std::size_t kLine = 64;
  if (start == nullptr) return;
  for (std::size_t at = 0; at < bytes; at += kLine)
    __builtin_prefetch(static_cast<const char*>(start) + at, 1);
}

}  // namespace callgate
