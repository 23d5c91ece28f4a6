// EVP would load its providers, which takes milliseconds and can fail.
#define OPENSSL_SUPPRESS_DEPRECATED

#include "callgate/base/private_hash.h"

#include <openssl/aes.h>
#include <openssl/modes.h>

#include <new>
#include <utility>

namespace callgate::crypto {

/// GMAC under AES-256, with one nonce.
class PrivateHash::Reducer {
 public:
  explicit Reducer(std::string_view key) {
    AES_set_encrypt_key(reinterpret_cast<const unsigned char*>(key.data()), static_cast<int>(8 * key.size()),
                        &key_);
    context_.reset(
        CRYPTO_gcm128_new(&key_, [](const unsigned char* block, unsigned char* to, const void* with) {
          AES_encrypt(block, to, static_cast<const AES_KEY*>(with));
        }));
    if (!context_) throw std::bad_alloc();
    restart();
  }

  void add(std::string_view piece) {
    CRYPTO_gcm128_aad(context_.get(), reinterpret_cast<const unsigned char*>(piece.data()), piece.size());
  }

  std::array<char, 16> finish() {
    std::array<char, 16> tag{};
    CRYPTO_gcm128_tag(context_.get(), reinterpret_cast<unsigned char*>(tag.data()), tag.size());
    restart();
    return tag;
  }

 private:
  void restart() {
    constexpr std::array<unsigned char, 12> kNonce{};
    CRYPTO_gcm128_setiv(context_.get(), kNonce.data(), kNonce.size());
  }

  AES_KEY key_{};
  std::unique_ptr<GCM128_CONTEXT, decltype(&CRYPTO_gcm128_release)> context_{nullptr, CRYPTO_gcm128_release};
};

PrivateHash::PrivateHash(std::string_view key)
    : of_short_(hmac_sha256(key, "short")),
      of_reduced_(hmac_sha256(key, "reduced")),
      reducer_(std::make_unique<Reducer>(hmac_sha256(key, "reducing"))) {}

PrivateHash::~PrivateHash() = default;

void PrivateHash::add(std::string_view piece) {
  size_ += piece.size();
  if (size_ <= kLongestShort) {
    kept_.append(piece);
    return;
  }
  if (!kept_.empty()) reducer_->add(kept_);
  kept_.clear();
  reducer_->add(piece);
}

std::array<char, 64> PrivateHash::finish() {
  if (std::exchange(size_, 0) > kLongestShort) {
    const auto tag = reducer_->finish();
    return of_reduced_.hex({tag.data(), tag.size()});
  }
  const auto hash = of_short_.hex(kept_);
  kept_.clear();
  return hash;
}

}  // namespace callgate::crypto
