#pragma once

#include <string>

#include "callgate/base/crypto.h"
#include "callgate/oauth/sign_in.h"

namespace callgate::oauth {

/// One run of the authorization code flow, with PKCE. Its functions throw std::runtime_error.
class Authorization {
 public:
  /// Discovers the authorization server, and registers with it unless `login_options` name a client.
  Authorization(Web& web, const Url& server, const LoginOptions& login_options, std::string redirect);

  /// OpenID Connect, to learn who a person is.
  Authorization(const Provider& provider, const LoginOptions& login_options, std::string redirect);
  /// Goes on with a run from its to_json(), which has secrets.
  explicit Authorization(json::Value stored);
  [[nodiscard]] json::Tree to_json() const;

  /// The page that a person's browser must open.
  [[nodiscard]] const std::string& url() const { return url_; }
  /// Whether the query that a browser came back with answers this run.
  [[nodiscard]] bool is_answered_by(const Form& query) const;
  SignIn finish(Web& web, Form query);
  /// What the ID token must repeat.
  [[nodiscard]] std::string nonce() const;
  /// It is unchecked, and empty until the run has finished.
  [[nodiscard]] const std::string& id_token() const { return id_token_; }

 private:
  void register_client(Web& web, const Provider& provider);
  void begin(const Provider& provider, Form query);

  SignIn sign_in_;
  std::string redirect_;
  std::string state_ = crypto::to_base64url(crypto::random_bytes(16));
  std::string verifier_ = crypto::to_base64url(crypto::random_bytes(32));
  std::string url_;
  std::string id_token_;
  bool issuer_names_itself_ = false;
};

/// The client credentials grant.
SignIn sign_in_as_machine(Web& web, const Url& server, const LoginOptions& login_options);

}  // namespace callgate::oauth
