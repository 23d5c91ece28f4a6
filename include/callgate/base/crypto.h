#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

struct evp_mac_ctx_st;

/// Thin wrappers over OpenSSL. Bytes travel in std::string.
namespace callgate::crypto {

/// `count` is at most 256, which is all that getentropy() gives at once.
std::string random_bytes(std::size_t count);
std::string sha256(std::string_view data);
std::string hmac_sha256(std::string_view key, std::string_view data);

/// A keyed code of one text after another. Its functions throw std::runtime_error if OpenSSL fails.
class Mac {
 public:
  /// GMAC's nonce is always zero, so its results must stay secret.
  enum class Kind : std::uint8_t { hmac_sha256, gmac_aes256, siphash };

  Mac(Kind kind, std::string_view key);

  /// Begins a new text. Without a key, the last one stays.
  void restart(std::string_view key = {});
  void add(std::string_view piece);
  /// Returns the code's size.
  std::size_t finish(std::span<unsigned char> into);

 private:
  Kind kind_;
  std::unique_ptr<evp_mac_ctx_st, void (*)(evp_mac_ctx_st*)> context_;
};

using HexDigest = std::array<char, 64>;

/// SHA-256, or with a key its HMAC, for many short texts on one thread at a time.
class Hasher {
 public:
  explicit Hasher(std::string_view key);
  [[nodiscard]] HexDigest hex(std::string_view data);

 private:
  std::optional<Mac> mac_;
};

/// Takes a time that depends on the lengths alone.
bool equal_secrets(std::string_view a, std::string_view b);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);

std::string to_base64(std::string_view bytes);
/// Accepts only what to_base64 writes, so that no value has two spellings.
std::optional<std::string> from_base64(std::string_view text);

/// These use the alphabet for URLs, and no padding.
std::string to_base64url(std::string_view bytes);
std::optional<std::string> from_base64url(std::string_view text);

}  // namespace callgate::crypto
