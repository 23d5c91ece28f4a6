#include "callgate/identity/openid.h"

#include <fmt/format.h>

#include <stdexcept>

#include "callgate/base/text.h"
#include "callgate/identity/key_set.h"
#include "callgate/json/writer.h"

namespace callgate::identity {
namespace {

/// OpenID Connect Core, section 3.1.3.7.
std::string_view find_fault(const Jwt& jwt, const Issuer& issuer, const std::string& nonce) {
  const auto audiences = json::strings_of(jwt["aud"]);
  const bool names_party = jwt["azp"].given() || audiences.size() > 1;
  if (jwt["iss"].string() != issuer.issuer) return "it is from another issuer";
  if (!text::is_among(issuer.client.id, audiences) ||
      (names_party && jwt["azp"].string() != issuer.client.id))
    return "it is for another client";
  if (jwt["nonce"].string() != nonce) return "it is of another sign-in";
  if (!text::is_among(jwt.algorithm, issuer.algorithms)) return "its algorithm is not accepted";
  return jwt["sub"].string().empty() ? "it has no subject" : jwt.why_not_at(wall_clock());
}

void add_user_info(oauth::Web& web, const Issuer& issuer, const std::string& access_token, Jwt& jwt) {
  const auto provider = oauth::Provider::discover(web, issuer.issuer, "jwks_uri");
  if (!provider["userinfo_endpoint"].given()) return;
  const oauth::Answer answer =
      web.get(provider.endpoint("userinfo_endpoint"),
              {{"Accept", "application/json"}, {"Authorization", "Bearer " + access_token}});
  if (answer.status != 200 || answer["sub"].string() != jwt["sub"].string()) return;
  json::Members all;
  for (const json::Member claim : jwt.claims->value().members())
    all.named(claim.key, json::canonical(claim.value));
  for (const json::Member claim : answer.body.value().members()) {
    if (!jwt[claim.key].exists()) all.named(claim.key, json::canonical(claim.value));
  }
  jwt.claims = std::make_shared<json::Owned>(json::parse(all.object()));
}

}  // namespace

oauth::Authorization ask_who(oauth::Web& web, const Issuer& issuer, const std::string& scope,
                             std::string redirect) {
  return {oauth::Provider::discover(web, issuer.issuer, "jwks_uri"),
          {.client = issuer.client, .scope = scope},
          std::move(redirect)};
}

Jwt learn_who(oauth::Web& web, const Issuer& issuer, oauth::Authorization authorization, Form answer) {
  const oauth::SignIn sign_in = authorization.finish(web, std::move(answer));
  auto jwt = Jwt::parse(authorization.id_token());
  if (!jwt)
    throw std::runtime_error(issuer.issuer + " gave no ID token; let the client ask for the scope openid");
  auto fault = find_fault(*jwt, issuer, authorization.nonce());
  if (fault.empty() && !KeySet::download(web, issuer).verifies(*jwt))
    fault = "it is not signed by its issuer";
  if (!fault.empty())
    throw std::runtime_error(fmt::format("the ID token from {} is refused: {}", issuer.issuer, fault));
  const auto has = [&jwt](const std::string& claim) {
    return claim.empty() || find_claim(jwt->claims->value(), claim).given();
  };
  if (!has(issuer.name_claim) || !has(issuer.roles_claim))
    add_user_info(web, issuer, sign_in.access_token, *jwt);
  return std::move(*jwt);
}

}  // namespace callgate::identity
