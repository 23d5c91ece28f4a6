#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace callgate {

/// Bytes that are built by appending, on the paths that every call takes. Short ones need no allocation.
using Buffer = fmt::basic_memory_buffer<char, 256>;

inline std::string_view view(const Buffer& buffer) {
  return {buffer.data(), buffer.size()};
}
inline std::string_view view(const fmt::format_int& number) {
  return {number.data(), number.size()};
}
inline std::string_view view(std::string_view text) {
  return text;
}

/// Grows the buffer once for all the parts, none of which may lie within it.
template <typename... Parts>
[[gnu::always_inline]] inline void append(Buffer& buffer, const Parts&... parts) {
  [&buffer](auto... views) __attribute__((always_inline)) {
    const std::size_t start = buffer.size();
    buffer.resize(start + (views.size() + ...));
    char* at = buffer.data() + start;
    ((at = std::copy_n(views.data(), views.size(), at)), ...);
  }(view(parts)...);
}

/// Empties the buffer, and frees its memory if that is more than `kept`.
inline void clear(Buffer& buffer, std::size_t kept) {
  if (buffer.capacity() > kept) buffer = Buffer();
  buffer.clear();
}

}  // namespace callgate
