#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "callgate/base/calendar.h"
#include "callgate/json/tree.h"
#include "callgate/oauth/discovery.h"

namespace callgate::oauth {

/// callgate, as an authorization server knows it.
struct Client {
  std::string id;
  std::string secret;
  /// The secret goes in the form, and not in a header.
  bool posts_secret = false;
};

/// What the operator has said about signing in to a server. Any of it may be empty.
struct LoginOptions {
  Client client;
  std::string issuer;
  std::string scope;
  /// The client credentials grant, which needs no person.
  bool as_machine = false;
};

/// The authorization server will not renew a sign-in, however often it is asked.
struct SignInExpired : std::runtime_error {
  explicit SignInExpired(const std::string& why, bool of_client = false)
      : runtime_error(why), is_about_client(of_client) {}

  /// It is the client's id or secret that was refused.
  bool is_about_client;
};

/// One account's standing with one server. Its functions throw std::runtime_error.
struct SignIn {
  Resource resource;
  std::string token_endpoint;
  Client client;
  bool as_machine = false;
  std::string access_token;
  std::string refresh_token;
  Time obtained;
  Time expires;

  /// One with no token yet.
  static SignIn begin(Resource resource, const Provider& provider, const LoginOptions& login_options);

  static SignIn from_json(json::Value stored);
  [[nodiscard]] json::Tree to_json() const;

  [[nodiscard]] bool can_renew() const { return as_machine || !refresh_token.empty(); }
  /// Whether a request sent now would still find the access token good.
  [[nodiscard]] bool is_usable(Time now) const;
  [[nodiscard]] bool is_due(Time now) const;

  /// Gets tokens for a grant, and returns the whole answer.
  Answer redeem(Web& web, Form grant);
  void renew(Web& web);
};

/// A sign-in's private file in the state folder. Its functions throw std::runtime_error.
class SignInFile {
 public:
  static constexpr int kFormat = 1;

  /// `name` is the server's under `serve`, and empty in the single-server form.
  SignInFile(const std::string& state_dir, const Url& server, std::string_view name);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool exists() const;
  [[nodiscard]] std::optional<SignIn> read() const;
  /// Keeps other processes from renewing or replacing it until the result is dropped. Blocks.
  [[nodiscard]] os::Descriptor lock() const;
  void write(const SignIn& sign_in) const;
  void remove() const;

 private:
  std::string folder_;
  std::string path_;
};

}  // namespace callgate::oauth
