#pragma once

#include <memory>

#include "callgate/accounts/tokens.h"
#include "callgate/base/headers.h"
#include "callgate/base/url.h"
#include "callgate/net/egress.h"
#include "callgate/oauth/bearer.h"
#include "callgate/upstream/session_cookies.h"

namespace callgate::upstream {

/// A server at a URL, and how to present ourselves to it.
struct Target {
  Url url;
  /// Sent with every request, in place of the client's of the same name.
  Headers headers;
  /// callgate supplies the credential or authenticates callers, so the server's challenges are not for
  /// clients.
  bool stops_challenges = false;
  /// Null where a header is the credential.
  std::shared_ptr<oauth::Bearer> bearer;
  /// It takes the place of `bearer` where each caller has a token of its own.
  std::shared_ptr<accounts::Tokens> tokens;
  net::Destination destination;
  /// Requests for its tokens leave in the same way.
  net::Egress egress;
  /// All copies share them.
  std::shared_ptr<SessionCookies> cookies = std::make_shared<SessionCookies>();
};

}  // namespace callgate::upstream
