#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace callgate::text {

/// The place of the first byte from `at` that `is_wanted`, or the text's size. The test is given eight signed
/// bytes at once, so it must be written with `|` and `&`.
template <typename Test>
[[gnu::always_inline]] inline std::size_t find_byte(std::string_view text, std::size_t at,
                                                    const Test& is_wanted) {
  using Block = signed char __attribute__((vector_size(8)));
  const auto hits_at = [&](std::size_t from) {
    Block block{};
    std::memcpy(&block, text.data() + from, sizeof(block));
    return std::bit_cast<std::uint64_t>(is_wanted(block));
  };
  for (; at + sizeof(Block) <= text.size(); at += sizeof(Block)) {
    if (const std::uint64_t hits = hits_at(at); hits != 0) {
      const int bit =
          std::endian::native == std::endian::little ? std::countr_zero(hits) : std::countl_zero(hits);
      return at + (static_cast<std::size_t>(bit) / 8);
    }
  }
  if (text.size() >= sizeof(Block) && hits_at(text.size() - sizeof(Block)) == 0) return text.size();
  while (at < text.size() && !is_wanted(static_cast<signed char>(text[at]))) ++at;
  return at;
}

}  // namespace callgate::text
