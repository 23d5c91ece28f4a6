#include "callgate/identity/token.h"

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"

namespace callgate::identity {

std::string_view bearer_token(std::string_view authorization) {
  constexpr std::string_view kScheme = "Bearer ";
  return text::istarts_with(authorization, kScheme) ? text::trim(authorization.substr(kScheme.size())) : "";
}

SharedToken::SharedToken(std::string_view token) : digest_(crypto::sha256(token)), size_(token.size()) {}

bool SharedToken::matches(std::string_view token) const {
  // Digests have one length, so timing does not give away the token's.
  return crypto::equal_secrets(crypto::sha256(token), digest_);
}

}  // namespace callgate::identity
