#pragma once

#include <string_view>

#include "callgate/base/buffer.h"
#include "callgate/base/crypto.h"
#include "callgate/base/units.h"

namespace callgate::crypto {

/// A hash of texts of any length, one after another. Without its key, nobody can compute it or make two texts
/// agree; with the key, somebody can.
///
/// A short text gets an HMAC. A long one is first reduced by GMAC, which is several times faster than
/// SHA-256. Its nonce can stay the same, as in UMAC, since its result is shown only to the HMAC.
class PrivateHash {
 public:
  static constexpr std::size_t kLongestShort = 4 * kKiB;

  explicit PrivateHash(std::string_view key);

  void add(std::string_view piece);
  /// Counts the bytes that were added since the last finish().
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Hashes those bytes, with the same result however they were cut into pieces.
  [[nodiscard]] HexDigest finish();

 private:
  Hasher of_short_;
  Hasher of_reduced_;
  Mac reducer_;
  Buffer kept_;
  std::size_t size_ = 0;
};

}  // namespace callgate::crypto
