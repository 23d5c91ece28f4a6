#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace callgate {

/// Two moves of `Width` bytes, which may overlap, copy anything up to twice that.
template <std::size_t Width>
[[gnu::always_inline]] inline void copy_ends(char* to, std::string_view part) {
  std::memcpy(to, part.data(), Width);
  std::memcpy(to + part.size() - Width, part.data() + part.size() - Width, Width);
}

/// memcpy, without the call where `part` is short. Returns the end of the copy.
[[gnu::always_inline]] inline char* copy_short(char* to, std::string_view part) {
  if (part.size() > 32 || (__builtin_constant_p(part.size()) != 0 && !part.empty())) {
    std::memcpy(to, part.data(), part.size());
  } else if (part.size() >= 16) {
    copy_ends<16>(to, part);
  } else if (part.size() >= 8) {
    copy_ends<8>(to, part);
  } else if (part.size() >= 4) {
    copy_ends<4>(to, part);
  } else if (!part.empty()) {
    copy_ends<1>(to, part);
    to[part.size() / 2] = part[part.size() / 2];
  }
  return to + part.size();
}

/// Bytes that are built by appending, for the paths that every call takes. Unlike std::string it grows once
/// for several parts, clears nothing first, and copies short parts without a call.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer& other) { append(other); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    if (begin_ != nullptr) std::allocator<char>().deallocate(begin_, capacity());
  }

  /// No part may lie within the buffer.
  template <typename... Parts>
  [[gnu::always_inline]] void append(const Parts&... parts) {
    append_views(std::string_view(parts)...);
  }

  void reserve(std::size_t bytes) {
    if (bytes > capacity()) grow(bytes - size());
  }
  void clear() { end_ = begin_; }
  /// Also frees its memory, if that is more than `kept`.
  void clear(std::size_t kept) {
    if (capacity() > kept) *this = {};
    clear();
  }
  void erase_front(std::size_t count) { end_ = std::copy(begin_ + count, end_, begin_); }

  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
  [[nodiscard]] bool empty() const { return end_ == begin_; }
  [[nodiscard]] std::string_view view() const { return {begin_, size()}; }
  operator std::string_view() const { return view(); }

 private:
  [[nodiscard]] std::size_t capacity() const { return static_cast<std::size_t>(limit_ - begin_); }

  void swap(Buffer& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  template <typename... Views>
  [[gnu::always_inline]] void append_views(Views... views) {
    const std::size_t more = (views.size() + ...);
    if (more > static_cast<std::size_t>(limit_ - end_)) [[unlikely]]
      grow(more);
    char* at = end_;
    ((at = copy_short(at, views)), ...);
    end_ = at;
  }

  void grow(std::size_t more);

  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

/// A number's digits, without an allocation.
class Digits {
 public:
  template <typename Integer>
  explicit Digits(Integer number, int base = 10) {
    const auto end = std::to_chars(digits_.begin(), digits_.end(), number, base).ptr;
    size_ = static_cast<std::uint8_t>(end - digits_.begin());
  }
  operator std::string_view() const { return {digits_.data(), std::min<std::size_t>(size_, digits_.size())}; }

 private:
  std::array<char, 20> digits_{};
  std::uint8_t size_ = 0;
};

}  // namespace callgate
