#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace callgate::crypto {

/// AES-256-GCM for small texts. A text opens only for the purpose that it was sealed for. Any thread may use
/// it.
class Cipher {
 public:
  /// The first secret seals, and any of them opens.
  explicit Cipher(std::vector<std::string> secrets) : secrets_(std::move(secrets)) {}

  /// The result is in base64url. Throws std::runtime_error if OpenSSL fails.
  [[nodiscard]] std::string seal(std::string_view purpose, std::string_view text) const;
  [[nodiscard]] std::optional<std::string> open(std::string_view purpose, std::string_view sealed) const;
  /// A short code, in hex, that only a holder of the secret can make.
  [[nodiscard]] std::string tag(std::string_view purpose) const;

 private:
  std::vector<std::string> secrets_;
};

}  // namespace callgate::crypto
