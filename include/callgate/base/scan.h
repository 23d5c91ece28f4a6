#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace callgate::text {

/// The place of the first byte from `at` that `is_wanted`, or the text's size. The test is given many signed
/// bytes at once, so it must be written with `|` and `&`.
template <typename Test>
[[gnu::always_inline]] inline std::size_t find_byte(std::string_view text, std::size_t at,
                                                    const Test& is_wanted) {
#if defined(__SSE2__)
  using Wide = signed char __attribute__((vector_size(16)));
  for (; at + sizeof(Wide) <= text.size(); at += sizeof(Wide)) {
    Wide block{};
    std::memcpy(&block, text.data() + at, sizeof(block));
    const auto hits = static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(is_wanted(block))));
    if (hits != 0) return at + static_cast<std::size_t>(std::countr_zero(hits));
  }
#endif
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

/// A bit for each of the 64 bytes at `bytes`, which is set if it `is_wanted`. The test is as for find_byte().
template <typename Test>
[[gnu::always_inline]] inline std::uint64_t mask_of(const char* bytes, const Test& is_wanted) {
  std::uint64_t mask = 0;
#if defined(__SSE2__)
  using Wide = signed char __attribute__((vector_size(16)));
#pragma GCC unroll 4
  for (std::size_t at = 0; at < 64; at += sizeof(Wide)) {
    Wide block{};
    std::memcpy(&block, bytes + at, sizeof(block));
    mask |= static_cast<std::uint64_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(is_wanted(block)))) << at;
  }
#else
  for (std::size_t at = 0; at < 64; ++at)
    mask |= std::uint64_t{is_wanted(static_cast<signed char>(bytes[at])) != 0} << at;
#endif
  return mask;
}

}  // namespace callgate::text
