// EVP allocates for every SHA-256, which costs more than hashing an audit record.
#define OPENSSL_SUPPRESS_DEPRECATED

#include "callgate/base/crypto.h"

#include <boost/algorithm/hex.hpp>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <openssl/sha.h>
#include <sys/random.h>

#include <algorithm>
#include <stdexcept>

namespace callgate::crypto {
namespace {

constexpr std::size_t kDigestSize = 32;
constexpr std::string_view kHexDigits = "0123456789abcdef";

const unsigned char* in(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* out(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

void require(int outcome) {
  if (outcome != 1) throw std::runtime_error("OpenSSL cannot compute a hash; check its configuration");
}

using Digest = std::array<unsigned char, kDigestSize>;

Digest plain_digest(std::string_view data) {
  Digest digest{};
  SHA256_CTX context;
  SHA256_Init(&context);
  SHA256_Update(&context, data.data(), data.size());
  SHA256_Final(digest.data(), &context);
  return digest;
}

HexDigest in_hex(const Digest& digest) {
  HexDigest hex{};
  boost::algorithm::hex_lower(digest, hex.begin());
  return hex;
}

}  // namespace

Mac::Mac(Kind kind, std::string_view key) : kind_(kind), context_(nullptr, EVP_MAC_CTX_free) {
  constexpr std::array kNames{"HMAC", "GMAC", "SIPHASH"};
  const bool is_hmac = kind == Kind::hmac_sha256;
  const std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> algorithm(
      EVP_MAC_fetch(nullptr, kNames.at(static_cast<std::size_t>(kind)), nullptr), EVP_MAC_free);
  if (algorithm) context_.reset(EVP_MAC_CTX_new(algorithm.get()));
  std::string base = is_hmac ? "SHA256" : "AES-256-GCM";
  const std::array parameters{OSSL_PARAM_construct_utf8_string(is_hmac ? "digest" : "cipher", base.data(), 0),
                              OSSL_PARAM_construct_end()};
  require(context_
              ? EVP_MAC_CTX_set_params(context_.get(), kind == Kind::siphash ? nullptr : parameters.data())
              : 0);
  restart(key.empty() ? "" : key);
}

void Mac::restart(std::string_view key) {
  std::array<unsigned char, 12> nonce{};
  const std::array parameters{OSSL_PARAM_construct_octet_string("iv", nonce.data(), nonce.size()),
                              OSSL_PARAM_construct_end()};
  require(EVP_MAC_init(context_.get(), in(key), key.size(),
                       kind_ == Kind::gmac_aes256 ? parameters.data() : nullptr));
}

void Mac::add(std::string_view piece) {
  require(EVP_MAC_update(context_.get(), in(piece), piece.size()));
}

std::size_t Mac::finish(std::span<unsigned char> into) {
  std::size_t size = 0;
  require(EVP_MAC_final(context_.get(), into.data(), &size, into.size()));
  return size;
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  // OpenSSL's generator takes milliseconds to set up, which a start on stdio would feel.
  if (getentropy(bytes.data(), count) != 0) throw std::runtime_error("the system gives no random numbers");
  return bytes;
}

std::string sha256(std::string_view data) {
  const Digest digest = plain_digest(data);
  return {digest.begin(), digest.end()};
}

std::string hmac_sha256(std::string_view key, std::string_view data) {
  thread_local Mac mac(Mac::Kind::hmac_sha256, "");
  Digest digest{};
  mac.restart(key.empty() ? "" : key);
  mac.add(data);
  mac.finish(digest);
  return {digest.begin(), digest.end()};
}

Hasher::Hasher(std::string_view key) {
  if (!key.empty()) mac_.emplace(Mac::Kind::hmac_sha256, key);
}

HexDigest Hasher::hex(std::string_view data) {
  if (!mac_) return in_hex(plain_digest(data));
  Digest digest{};
  mac_->add(data);
  mac_->finish(digest);
  mac_->restart();
  return in_hex(digest);
}

bool equal_secrets(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string to_hex(std::string_view bytes) {
  std::string hex(bytes.size() * 2, '\0');
  boost::algorithm::hex_lower(bytes, hex.begin());
  return hex;
}

std::optional<std::string> from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0 || hex.find_first_not_of(kHexDigits) != std::string_view::npos) return std::nullopt;
  return boost::algorithm::unhex(std::string(hex));
}

std::string to_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(
      static_cast<std::size_t>(EVP_EncodeBlock(out(text), in(bytes), static_cast<int>(bytes.size()))));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(out(bytes), in(text), static_cast<int>(text.size()));
  const int padding = static_cast<int>(text.ends_with("==")) + static_cast<int>(text.ends_with('='));
  if (size < padding) return std::nullopt;
  bytes.resize(static_cast<std::size_t>(size - padding));
  if (to_base64(bytes) != text) return std::nullopt;
  return bytes;
}

std::string to_base64url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

std::optional<std::string> from_base64url(std::string_view text) {
  if (text.find_first_of("+/=") != std::string_view::npos) return std::nullopt;
  std::string usual(text);
  std::ranges::replace(usual, '-', '+');
  std::ranges::replace(usual, '_', '/');
  return from_base64(usual.append((4 - (text.size() % 4)) % 4, '='));
}

}  // namespace callgate::crypto
