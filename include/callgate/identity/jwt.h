#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/identity/verdict.h"
#include "callgate/net/egress.h"
#include "callgate/oauth/sign_in.h"

namespace callgate::identity {

/// Public-key signatures alone: `none` proves nothing, and an HMAC's key would be one that anyone can fetch.
inline constexpr std::array<std::string_view, 11> kJwtAlgorithms{
    "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA", "Ed25519"};

/// An authorization server whose access tokens are accepted.
struct Issuer {
  std::string issuer;
  /// They are accepted beside each server's own URL.
  std::vector<std::string> audiences;
  /// Empty if it is to be discovered.
  std::string keys_url;
  net::Egress egress;
  std::vector<std::string> algorithms{kJwtAlgorithms.begin(), kJwtAlgorithms.end()};
  /// A token needs them all.
  std::vector<std::string> scopes;
  std::string name_claim = "sub";
  std::string roles_claim = "roles";
  std::string prefix = "jwt";
  /// It is equal for two issuers that accept the same signatures.
  std::string trust;
  /// It begins with `trust`, and is equal for two that also take the same tokens for the same callers.
  std::string signature;
  /// callgate's own client, by which people sign in there with a browser. Its id may be empty.
  oauth::Client client;

  [[nodiscard]] std::string caller_id(std::string_view subject) const {
    return "jwt:" + issuer + " " + std::string(subject);
  }
};

/// A signed token, of which nothing is yet known to be true.
struct Jwt {
  static constexpr std::size_t kLongest = 16 * kKiB;
  /// How far an issuer's clock may be ahead of ours.
  static constexpr std::chrono::seconds kLeeway{60};

  std::string text;
  std::string algorithm;
  std::string key_id;
  std::shared_ptr<const json::Owned> claims;

  static std::optional<Jwt> parse(std::string_view token);

  [[nodiscard]] json::Value operator[](std::string_view claim) const { return claims->value()[claim]; }
  /// Empty if it has no usable one.
  [[nodiscard]] std::string caller_name(const Issuer& issuer) const;
  /// Why it is not valid at this time, or nothing.
  [[nodiscard]] std::string_view why_not_at(Time now) const;
  /// Judges all but the signature.
  [[nodiscard]] Verdict read_caller(const Issuer& issuer, std::string_view public_url, Time now) const;
};

/// The words of a claim that is a list, one text, or an object's keys.
std::vector<std::string> words_of(json::Value claims, std::string_view name);

}  // namespace callgate::identity
