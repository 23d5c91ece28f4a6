#include "callgate/base/private_hash.h"

#include <utility>

namespace callgate::crypto {

PrivateHash::PrivateHash(std::string_view key)
    : of_short_(hmac_sha256(key, "short")),
      of_reduced_(hmac_sha256(key, "reduced")),
      reducer_(Mac::Kind::gmac_aes256, hmac_sha256(key, "reducing")) {}

void PrivateHash::add(std::string_view piece) {
  size_ += piece.size();
  if (size_ <= kLongestShort) {
    append(kept_, piece);
    return;
  }
  reducer_.add(view(kept_));
  kept_.clear();
  reducer_.add(piece);
}

HexDigest PrivateHash::finish() {
  if (std::exchange(size_, 0) > kLongestShort) {
    std::array<unsigned char, 16> tag{};
    reducer_.finish(tag);
    reducer_.restart();
    return of_reduced_.hex({reinterpret_cast<const char*>(tag.data()), tag.size()});
  }
  const auto hash = of_short_.hex(view(kept_));
  kept_.clear();
  return hash;
}

}  // namespace callgate::crypto
