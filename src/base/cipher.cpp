// The folder is compiled as one unit, in which crypto.cpp needs this before any header of OpenSSL.
#define OPENSSL_SUPPRESS_DEPRECATED

#include "callgate/base/cipher.h"

#include <openssl/evp.h>

#include <memory>
#include <stdexcept>

#include "callgate/base/crypto.h"

namespace callgate::crypto {
namespace {

constexpr std::size_t kNonceSize = 12;
constexpr std::size_t kTagSize = 16;

/// Encrypts or decrypts `text` in place, and makes or checks its tag. Each purpose has a key of its own.
bool run_gcm(bool encrypts, std::string_view secret, std::string_view purpose, std::string nonce,
             std::string& text, std::string& tag) {
  const auto bytes = [](std::string& each) { return reinterpret_cast<unsigned char*>(each.data()); };
  std::string key = hmac_sha256(secret, "seal " + std::string(purpose));
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(EVP_CIPHER_CTX_new(),
                                                                                EVP_CIPHER_CTX_free);
  int size = 0;
  return context &&
         EVP_CipherInit_ex(context.get(), EVP_aes_256_gcm(), nullptr, bytes(key), bytes(nonce),
                           encrypts ? 1 : 0) == 1 &&
         EVP_CipherUpdate(context.get(), bytes(text), &size, bytes(text), static_cast<int>(text.size())) ==
             1 &&
         (encrypts || EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_SET_TAG, kTagSize, tag.data()) == 1) &&
         EVP_CipherFinal_ex(context.get(), bytes(text), &size) == 1 &&
         (!encrypts || EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_GET_TAG, kTagSize, tag.data()) == 1);
}

}  // namespace

std::string Cipher::seal(std::string_view purpose, std::string_view text) const {
  const std::string nonce = random_bytes(kNonceSize);
  std::string body(text);
  std::string tag(kTagSize, '\0');
  if (!run_gcm(true, secrets_.front(), purpose, nonce, body, tag))
    throw std::runtime_error("OpenSSL cannot encrypt; check its configuration");
  return to_base64url(nonce + tag + body);
}

std::optional<std::string> Cipher::open(std::string_view purpose, std::string_view sealed) const {
  const std::string all = from_base64url(sealed).value_or("");
  if (all.size() < kNonceSize + kTagSize) return std::nullopt;
  for (const std::string& secret : secrets_) {
    std::string tag = all.substr(kNonceSize, kTagSize);
    std::string body = all.substr(kNonceSize + kTagSize);
    if (run_gcm(false, secret, purpose, all.substr(0, kNonceSize), body, tag)) return body;
  }
  return std::nullopt;
}

std::string Cipher::tag(std::string_view purpose) const {
  return to_hex(hmac_sha256(secrets_.front(), "tag " + std::string(purpose)).substr(0, kNonceSize));
}

}  // namespace callgate::crypto
