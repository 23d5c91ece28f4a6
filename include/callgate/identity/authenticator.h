#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "callgate/identity/grant_watch.h"
#include "callgate/identity/key_source.h"
#include "callgate/identity/token.h"

namespace callgate::identity {

/// The ways in which callers may say who they are.
struct AuthConfig {
  std::optional<SharedToken> token;
  bool grants = false;
  std::vector<Issuer> issuers;

  [[nodiscard]] bool any() const { return token || tell_callers_apart(); }
  [[nodiscard]] bool tell_callers_apart() const { return grants || !issuers.empty(); }
};

/// An AuthConfig with what it needs at run time. All threads share it.
struct Realm {
  AuthConfig auth;
  /// One for each issuer.
  std::vector<std::shared_ptr<KeySource>> key_sources;
  /// The URL by which clients reach the listener, without a final slash.
  std::string public_url;

  /// Whether the settings that admitted a caller are still in force.
  [[nodiscard]] bool vouches_for(const Caller& caller) const;
};

/// Says who has presented a token, on one loop.
class Authenticator {
 public:
  /// Checked JWTs are remembered, since a signature costs more than the rest of a call.
  static constexpr std::size_t kMostRemembered = 4096;
  static constexpr std::chrono::minutes kRememberedFor{1};

  Authenticator(net::Loop& loop, store::Client& store,
                std::function<void(const std::string& caller)> on_grant_ended)
      : loop_(loop), grants_(loop, store, std::move(on_grant_ended)) {}

  void adopt(std::shared_ptr<const Realm> realm);
  [[nodiscard]] const Realm& realm() const { return *realm_; }

  /// Nothing, if that takes a look_up(). `token` is empty if there is none.
  [[nodiscard]] std::optional<Verdict> check(std::string_view token);
  void look_up(const std::string& token, OnVerdict done);
  /// Whether a caller that was admitted still would be.
  [[nodiscard]] bool knows(const Caller& caller) const;

 private:
  struct Remembered {
    CallerPtr caller;
    Time until;
  };

  [[nodiscard]] KeySource* source_of(const Jwt& jwt) const;
  [[nodiscard]] std::optional<Verdict> check_jwt(std::string_view token, bool keys_are_fresh);

  net::Loop& loop_;
  std::shared_ptr<const Realm> realm_;
  CallerPtr token_holder_;
  GrantWatch grants_;
  /// By the token's hash.
  std::unordered_map<std::string, Remembered> remembered_;
};

}  // namespace callgate::identity
