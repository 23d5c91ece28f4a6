#pragma once

#include <string>

#include "callgate/oauth/sign_in.h"

namespace callgate::oauth {

/// One run of the authorization code flow, with PKCE. Its functions throw std::runtime_error.
class Authorization {
 public:
  /// Discovers the authorization server, and registers with it unless `login_options` name a client.
  Authorization(Web& web, const Url& server, const LoginOptions& login_options, std::string redirect);

  /// For a person's browser.
  [[nodiscard]] const std::string& url() const { return url_; }
  /// Whether the query that a browser came back with answers this run.
  [[nodiscard]] bool is_answered_by(const Form& query) const;
  SignIn finish(Web& web, Form query);

 private:
  void register_client(Web& web, const Provider& provider);

  SignIn sign_in_;
  std::string redirect_;
  std::string state_;
  std::string verifier_;
  std::string url_;
  bool issuer_names_itself_ = false;
};

/// The client credentials grant.
SignIn sign_in_as_machine(Web& web, const Url& server, const LoginOptions& login_options);

}  // namespace callgate::oauth
