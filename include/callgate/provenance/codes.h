#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "callgate/base/crypto.h"

namespace callgate::provenance {

/// What is remembered of a value.
enum class Role : char {
  /// An address or host in untrusted text.
  copied = 'c',
  /// A whole link in a result, or one that the caller has opened.
  link = 'l',
  opened = 'o',
  /// A word of untrusted text, or three in a row.
  words = 'w',
  /// A destination that the caller has used, or that a server's own records list.
  familiar = 'f',
  /// A name in a bare list of the server's, such as that of its channels.
  listed = 'n',
  /// A destination that a person has approved for one tool.
  standing = 's',
};

/// 36 bits of a keyed hash, which is all that is kept of a value.
using Code = std::uint64_t;
inline constexpr std::size_t kCodeSize = 6;

/// Texts sort as their codes do.
inline std::array<char, kCodeSize> spell(Code code) {
  constexpr std::string_view kDigits = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";
  std::array<char, kCodeSize> text{};
  for (std::size_t i = kCodeSize; i-- > 0; code >>= 6U) text.at(i) = kDigits[code & 63U];
  return text;
}

class Coder {
 public:
  /// Codes differ between callers, so nobody can tell that two have read the same.
  Coder(std::string_view key, std::string_view caller)
      : mac_(crypto::Mac::Kind::siphash,
             crypto::hmac_sha256(key, std::string("provenance ").append(caller)).substr(0, 16)) {}

  Code code(Role role, std::string_view value) {
    std::array<unsigned char, 16> hash{};
    input_.assign(1, static_cast<char>(role)).append(value);
    mac_.add(input_);
    mac_.finish(hash);
    mac_.restart();
    Code bits = 0;
    for (std::size_t i = 0; i < 5; ++i) bits = bits << 8U | hash.at(i);
    return bits >> 4U;
  }

  std::string text(Role role, std::string_view value) { return {spell(code(role, value)).data(), kCodeSize}; }
  /// Tells whether stored codes were made with this key.
  std::string key_id() { return text(Role::standing, ""); }

 private:
  crypto::Mac mac_;
  std::string input_;
};

}  // namespace callgate::provenance
