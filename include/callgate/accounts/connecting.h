#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "callgate/accounts/tokens.h"
#include "callgate/identity/connections.h"
#include "callgate/identity/jwt.h"
#include "callgate/oauth/authorization.h"

namespace callgate::accounts {

/// All that the pages for connecting need. Any thread may read it.
struct Portal {
  std::string public_url;
  std::shared_ptr<const crypto::Cipher> cipher;
  /// The issuers at which a browser can prove who it is.
  std::vector<identity::Issuer> issuers;
  std::map<std::string, Settings> servers;
  Tokens::Services services;
};

/// What a person has come to do.
struct Intent {
  std::string server;
  /// The link's tag. Without one, they are disconnecting.
  std::string tag;
};

/// What a browser is told next.
struct Step {
  int status = 200;
  std::string title;
  std::string words;
  /// Where it is sent, and the cookie that it comes back with. Either may be empty.
  std::string location;
  std::string cookie;
};

/// Takes a browser from a link to a connected account. Anybody can be handed a link, so the browser first
/// proves that it is the link's caller, and a sealed cookie then ties the rest to that browser. So any daemon
/// can do each step. Its functions block, and throw std::runtime_error.
class Connecting {
 public:
  Connecting(const Portal& portal, std::string address) : portal_(portal), address_(std::move(address)) {}

  /// Has the browser sign in at the issuer with this prefix.
  [[nodiscard]] Step identify(const Intent& intent, const std::string& prefix) const;
  /// The browser has proved that it is this caller.
  [[nodiscard]] Step go_on_as(const Intent& intent, const std::string& caller_id,
                              const std::string& name) const;
  /// It is back from an authorization server.
  [[nodiscard]] Step come_back(std::string_view cookie, Form query) const;

 private:
  [[nodiscard]] Step redirect_to(const Intent& intent, const oauth::Authorization& authorization,
                                 json::Tree flow) const;
  [[nodiscard]] Step redeem(json::Value flow, oauth::Authorization authorization, Form query) const;
  [[nodiscard]] Step connect(const Settings& settings, const identity::Connection& connection,
                             oauth::Authorization authorization, Form query) const;
  [[nodiscard]] const identity::Issuer& issuer_called(std::string_view prefix) const;
  [[nodiscard]] const Settings& server_called(const std::string& name) const;

  const Portal& portal_;
  std::string address_;
};

}  // namespace callgate::accounts
