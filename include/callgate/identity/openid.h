#pragma once

#include <chrono>
#include <string>

#include "callgate/identity/jwt.h"
#include "callgate/oauth/authorization.h"

/// Learning who is at a browser, by OpenID Connect with the issuer's `client`. All of it blocks, and throws
/// std::runtime_error.
namespace callgate::identity {

/// How long a person has to sign in.
inline constexpr std::chrono::minutes kSignInTime{15};

oauth::Authorization ask_who(oauth::Web& web, const Issuer& issuer, const std::string& scope,
                             std::string redirect);

/// `answer` is the query that the browser came back with. Returns the checked ID token. If that lacks the
/// name or the roles, its claims are filled up from the UserInfo endpoint.
Jwt learn_who(oauth::Web& web, const Issuer& issuer, oauth::Authorization authorization, Form answer);

}  // namespace callgate::identity
