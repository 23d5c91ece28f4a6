#pragma once

#include <cstddef>
#include <string_view>

namespace callgate::json {

/// Finds the end of a string or a container without reading what is in it, 64 bytes at a time. The text may
/// come in pieces.
class Skipper {
 public:
  /// Each of these begins just after the opening quote or bracket.
  static Skipper in_string() { return {0, true}; }
  static Skipper in_container() { return {1, false}; }
  Skipper() = default;

  /// Returns how much of `piece` the value takes up.
  std::size_t feed(std::string_view piece);
  [[nodiscard]] bool is_done() const { return depth_ == 0 && !in_string_; }

 private:
  Skipper(std::size_t depth, bool in_string) : depth_(depth), in_string_(in_string) {}

  /// `block` has 64 bytes, of which `size` count.
  std::size_t feed_block(const char* block, std::size_t size);

  std::size_t depth_ = 0;
  bool in_string_ = false;
  /// The next byte follows a backslash.
  bool is_escaped_ = false;
};

}  // namespace callgate::json
