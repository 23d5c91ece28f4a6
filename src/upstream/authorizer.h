#pragma once

#include <functional>
#include <string>

#include "callgate/gate/upstream.h"
#include "callgate/upstream/target.h"

namespace callgate::upstream {

/// The bearer token of one request, which is callgate's own or its caller's, and what to do when that is
/// refused.
class Authorizer {
 public:
  /// It is called on the loop, with exactly one of the two.
  using Done = std::function<void(const std::string* token, const gate::Failure* failure)>;

  Authorizer(const Target& target, const gate::Request& request);

  /// False if the token must be awaited.
  [[nodiscard]] bool peek();
  void await(const net::Mailbox& loop, const Done& done) const;
  void take(const std::string& token) { token_ = token; }
  /// Empty if the request goes without one.
  [[nodiscard]] std::string_view token() const { return token_.empty() && own_ ? own_->value : token_; }

  /// The server has answered 401. Returns whether another token is worth waiting for.
  bool note_refusal();
  /// `challenge` is the server's `WWW-Authenticate`.
  [[nodiscard]] gate::Failure explain(int status, std::string_view challenge, bool has_another) const;

 private:
  oauth::Bearer* bearer_;
  accounts::Tokens* tokens_;
  identity::CallerPtr caller_;
  accounts::TokenPtr own_;
  std::string token_;
};

}  // namespace callgate::upstream
