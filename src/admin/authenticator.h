#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/admin/routes.h"
#include "callgate/config/config.h"
#include "callgate/net/http_parser.h"

namespace callgate::admin {

struct User {
  std::string name;
  std::vector<std::string> roles;
  /// With none, it may read only the metrics.
  Level level = Level::nobody;
  /// It has `admin.token`, which no rule's `approvers` narrows.
  bool is_root = false;
  /// Of the token that it signed in with, or for a person from the identity provider of their subject.
  std::string digest;
  /// Set for such a person, to the signature of the settings that they signed in under.
  std::string provider;
  /// The other names that their own calls may go by.
  std::vector<std::string> aliases;

  /// Roles and a level are set together.
  void give_roles(std::vector<std::string> given);
  /// Throws a Problem.
  void require(Level needed) const;
};

/// Changes when anything does that decides who a person is, or which roles they have.
std::string signature_of(const config::Admin::Oidc& oidc);

/// Says who has sent a request to the admin listener, and keeps other sites' pages out. It refuses by
/// throwing a Problem. For one thread.
class AdminAuthenticator {
 public:
  static constexpr std::chrono::hours kIdleSession{12};
  static constexpr std::chrono::days kLongestSession{7};
  /// The identity provider is asked again after this, and may have taken roles away.
  static constexpr std::chrono::hours kLongestOidcSession{12};
  static constexpr std::size_t kSessionsAUser = 32;
  static constexpr int kWrongTokensAMinute = 10;
  static constexpr std::size_t kMostAddresses = 4096;
  /// A token of this length cannot be guessed, so it is not held up. Else whoever shares an address with the
  /// operator, as an agent on the same machine does, could keep them from the emergency stop.
  static constexpr std::size_t kUnguessable = 32;

  struct SessionCookie {
    /// A whole `Set-Cookie` line.
    std::string cookie;
    std::string csrf;
  };

  /// Sessions of tokens that are no longer there end.
  void adopt(const config::Config& config, std::uint16_t port);

  /// Empty unless the settings let nobody in.
  [[nodiscard]] const std::string& made_token() const { return made_token_; }

  /// Against a name that is rebound to this machine.
  void check_host(const net::HttpHead& head) const;
  void check_origin(const net::HttpHead& head) const;

  User admit_token(std::string_view token, const std::string& address);

  /// Cookies go to every port of a host, so a session takes its CSRF token too, even to read.
  User admit_session(const net::HttpHead& head);
  SessionCookie open_session(const User& user);
  /// Returns the `Set-Cookie` line.
  std::string close_session(const Headers& headers);
  /// These two are for a sign-in that is under way at the identity provider.
  [[nodiscard]] std::string flow_cookie_line(std::string_view value) const;
  [[nodiscard]] std::string flow_cookie(const Headers& headers) const;

 private:
  struct Session {
    User user;
    std::string csrf;
    Time opened;
    Time used;
  };
  struct Failures {
    int count = 0;
    net::Clock::time_point resets;
  };

  void add_user(User user, const identity::SharedToken& token);
  [[nodiscard]] const User* find_user(std::string_view digest) const;
  /// Of each cookie with our name. Another port's page can add some.
  [[nodiscard]] std::vector<std::string> session_keys(const Headers& headers) const;
  [[nodiscard]] std::string cookie_line(std::string_view name, std::string_view value,
                                        std::chrono::seconds life) const;
  Failures& failures_of(const std::string& address);

  std::vector<User> users_;
  std::string made_token_;
  std::optional<Url> url_;
  std::vector<std::string> hosts_;
  bool on_loopback_ = true;
  bool is_secure_ = false;
  std::string cookie_name_;
  std::string provider_;
  /// By the cookie's hash.
  std::map<std::string, Session> sessions_;
  std::map<std::string, Failures> failures_;
};

}  // namespace callgate::admin
