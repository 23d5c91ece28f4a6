#include "callgate/json/skipper.h"

#include <array>

#include "callgate/base/scan.h"

namespace callgate::json {
namespace {

constexpr std::size_t kBlockSize = 64;

/// The bytes that follow a backslash which is not escaped itself.
std::uint64_t escaped_by(std::uint64_t backslashes, bool first_is_escaped) {
  std::uint64_t escaped = first_is_escaped ? 1 : 0;
  backslashes &= ~escaped;
  if ((backslashes & (backslashes << 1U)) == 0) return escaped | (backslashes << 1U);
  while (backslashes != 0) {
    const std::uint64_t first = backslashes & -backslashes;
    escaped |= first << 1U;
    backslashes &= ~(first | (first << 1U));
  }
  return escaped;
}

/// Each bit says whether an odd number of those up to it are set.
std::uint64_t running_parity(std::uint64_t bits) {
#pragma GCC unroll 6
  for (unsigned shift = 1; shift < kBlockSize; shift *= 2) bits ^= bits << shift;
  return bits;
}

}  // namespace

std::size_t Skipper::feed_block(const char* block, std::size_t size) {
  const std::uint64_t last = std::uint64_t{1} << (size - 1);
  const std::uint64_t backslashes = text::mask_of(block, [](auto c) { return c == '\\'; });
  const std::uint64_t escaped = escaped_by(backslashes, is_escaped_);
  const std::uint64_t quotes = text::mask_of(block, [](auto c) { return c == '"'; }) & ~escaped;
  is_escaped_ = (backslashes & ~escaped & last) != 0;
  if (depth_ == 0) {
    in_string_ = quotes == 0;
    return in_string_ ? size : static_cast<std::size_t>(std::countr_zero(quotes)) + 1;
  }
  const std::uint64_t quoted = in_string_ ? ~running_parity(quotes) : running_parity(quotes);
  const std::uint64_t opening = text::mask_of(block, [](auto c) { return (c == '{') | (c == '['); });
  const std::uint64_t closing = text::mask_of(block, [](auto c) { return (c == '}') | (c == ']'); });
  in_string_ = (quoted & last) != 0;
  for (std::uint64_t brackets = (opening | closing) & ~quoted; brackets != 0; brackets &= brackets - 1) {
    const auto at = static_cast<std::size_t>(std::countr_zero(brackets));
    depth_ += (((opening >> at) & 1U) * 2) - 1;
    if (depth_ > 0) continue;
    in_string_ = false;
    return at + 1;
  }
  return size;
}

std::size_t Skipper::feed(std::string_view piece) {
  std::size_t at = 0;
  while (!is_done() && piece.size() - at >= kBlockSize) at += feed_block(piece.data() + at, kBlockSize);
  if (is_done() || at == piece.size()) return at;
  std::array<char, kBlockSize> padded{};
  return at + feed_block(padded.data(), piece.copy(padded.data(), kBlockSize, at));
}

}  // namespace callgate::json
