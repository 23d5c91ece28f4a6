#pragma once

#include "callgate/identity/jwt.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
struct _cjose_jwk_int;

namespace callgate::identity {

/// An issuer's public keys (RFC 7517). Any thread may use it.
class KeySet {
 public:
  static constexpr std::size_t kMostKeys = 100;
  static constexpr std::size_t kFewestRsaBits = 2048;

  /// Leaves out those that are not fit for checking signatures.
  explicit KeySet(json::Value document);
  /// Blocks, and throws std::runtime_error.
  static KeySet download(oauth::Web& web, const Issuer& issuer);

  [[nodiscard]] bool empty() const { return keys_.empty(); }
  [[nodiscard]] bool verifies(const Jwt& jwt) const;

 private:
  struct Key {
    std::string id;
    std::vector<std::string_view> algorithms;
    std::shared_ptr<_cjose_jwk_int> material;
    /// An EdDSA key has this in place of `material`, as cjose lacks EdDSA.
    std::string point;
  };

  std::vector<Key> keys_;
};

}  // namespace callgate::identity
