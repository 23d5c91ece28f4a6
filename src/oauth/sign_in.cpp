#include "callgate/oauth/sign_in.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"

namespace callgate::oauth {
namespace {

/// Some issuers quote the token that they refuse.
std::string without_secrets(std::string words, const Form& grant) {
  for (const char* field : {"refresh_token", "subject_token", "client_secret"}) {
    const auto secret = grant.find(field);
    if (secret != grant.end() && !secret->second.empty() &&
        text::contains(words, secret->second.substr(0, 16)))
      return fmt::format("(left out, as it quotes the {})", field);
  }
  return words;
}

}  // namespace

SignIn SignIn::begin(Resource resource, const Provider& provider, const LoginOptions& login_options) {
  constexpr std::string_view kMethods = "token_endpoint_auth_methods_supported";
  const Url endpoint = provider.endpoint("token_endpoint");
  SignIn sign_in{std::move(resource), endpoint.origin() + endpoint.target, login_options.client,
                 login_options.as_machine};
  sign_in.client.posts_secret =
      provider.lists(kMethods, "client_secret_post") && !provider.lists(kMethods, "client_secret_basic");
  sign_in.resource.issuer = provider.issuer();
  if (login_options.scope.empty()) return sign_in;
  sign_in.resource.scope = login_options.scope;
  // Entra takes the audience from the scopes, and refuses a resource that is spelt otherwise.
  if (endpoint.host == "login.microsoftonline.com") sign_in.resource.id.clear();
  return sign_in;
}

SignIn SignIn::from_json(json::Value stored) {
  const auto words = [stored](std::string_view key) { return std::string(stored[key].string()); };
  const auto time = [stored](std::string_view key) {
    return Time(Duration(stored[key].whole_number().value_or(0)));
  };
  return {{words("resource"), words("issuer"), words("scope")},
          words("token_endpoint"),
          {words("client_id"), words("client_secret"), stored["posts_secret"].is_true()},
          stored["as_machine"].is_true(),
          words("access_token"),
          words("refresh_token"),
          time("obtained"),
          time("expires")};
}

json::Tree SignIn::to_json() const {
  return {{"resource", resource.id},
          {"issuer", resource.issuer},
          {"scope", resource.scope},
          {"token_endpoint", token_endpoint},
          {"client_id", client.id},
          {"client_secret", client.secret},
          {"posts_secret", client.posts_secret},
          {"as_machine", as_machine},
          {"access_token", access_token},
          {"refresh_token", refresh_token},
          {"obtained", obtained.time_since_epoch().count()},
          {"expires", expires.time_since_epoch().count()}};
}

bool SignIn::is_usable(Time now) const {
  return !access_token.empty() &&
         now < expires - std::min<Duration>((expires - obtained) / 10, std::chrono::seconds(5));
}

bool SignIn::is_due(Time now) const {
  return access_token.empty() ||
         now >= expires - std::min<Duration>((expires - obtained) / 4, std::chrono::minutes(1));
}

Answer SignIn::redeem(Web& web, Form grant) {
  const auto endpoint = Url::parse(token_endpoint);
  if (!endpoint || !is_private_channel(*endpoint))
    throw SignInExpired("its token endpoint is not an https URL");
  Headers headers{{"Content-Type", "application/x-www-form-urlencoded"}, {"Accept", "application/json"}};
  grant["resource"] = resource.id;
  if (client.secret.empty() || client.posts_secret) {
    grant["client_id"] = client.id;
    grant["client_secret"] = client.secret;
  } else {
    headers.add("Authorization", "Basic " + crypto::to_base64(percent_encode(client.id) + ":" +
                                                              percent_encode(client.secret)));
  }

  const Time asked = wall_clock();
  Answer answer = web.post(*endpoint, headers, encode_form(grant));
  const auto token = answer["access_token"].string();
  if (answer.status != 200 || token.empty()) {
    const auto error = answer["error"].string();
    const auto said = fmt::format(
        "{} gave no token (HTTP {} {}): {}", endpoint->origin(), answer.status, text::excerpt(error, 60),
        text::quote(without_secrets(std::string(answer["error_description"].string()), grant)));
    if (text::is_among(error, {"invalid_grant", "invalid_client", "unauthorized_client"}))
      throw SignInExpired(said, error != "invalid_grant");
    throw std::runtime_error(said);
  }
  if (!is_header_value(token) ||
      (answer["token_type"].given() && !text::iequals(answer["token_type"].string(), "Bearer")))
    throw std::runtime_error(endpoint->origin() + " gave a token that is no bearer token");

  // One that names no life is used until the server refuses it.
  constexpr std::int64_t kLongestLife = std::chrono::seconds(std::chrono::years(10)).count();
  const auto as_text =
      std::min<std::uint64_t>(text::parse_unsigned(answer["expires_in"].string()).value_or(0), kLongestLife);
  const auto life = answer["expires_in"].whole_number().value_or(static_cast<std::int64_t>(as_text));
  access_token = token;
  obtained = asked;
  expires = asked + std::chrono::seconds(life > 0 ? std::min(life, kLongestLife) : kLongestLife);
  // Issuers count from the start of the second.
  if (life > 2) expires -= std::chrono::seconds(1);
  if (const auto next = answer["refresh_token"].string(); !next.empty()) refresh_token = next;
  return answer;
}

void SignIn::renew(Web& web) {
  if (!can_renew()) throw SignInExpired("it has no refresh token");
  redeem(web, as_machine ? Form{{"grant_type", "client_credentials"}, {"scope", resource.scope}}
                         : Form{{"grant_type", "refresh_token"}, {"refresh_token", refresh_token}});
}

}  // namespace callgate::oauth
