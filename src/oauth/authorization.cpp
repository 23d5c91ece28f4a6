#include "callgate/oauth/authorization.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/json/tree.h"

namespace callgate::oauth {

Authorization::Authorization(Web& web, const Url& server, const LoginOptions& login_options,
                             std::string redirect)
    : redirect_(std::move(redirect)),
      state_(crypto::to_base64url(crypto::random_bytes(16))),
      verifier_(crypto::to_base64url(crypto::random_bytes(32))) {
  Resource resource = discover_resource(web, server, login_options.issuer);
  const Provider provider = Provider::discover(web, resource.issuer);
  if (!provider.lists("code_challenge_methods_supported", "S256"))
    throw std::runtime_error(resource.issuer +
                             " does not offer PKCE with S256, without which MCP forbids signing in");
  const Url page = provider.endpoint("authorization_endpoint");
  issuer_names_itself_ = provider["authorization_response_iss_parameter_supported"].is_true();
  sign_in_ = SignIn::begin(std::move(resource), provider, login_options);
  if (sign_in_.client.id.empty()) register_client(web, provider);

  // OpenID providers give a refresh token only for this scope, and that only with a prompt. Asked for alone,
  // it would replace the default scopes.
  std::string& scope = sign_in_.resource.scope;
  constexpr std::string_view kOffline = "offline_access";
  if (!scope.empty() && !text::contains(scope, kOffline) && provider.lists("scopes_supported", kOffline))
    scope.append(" ").append(kOffline);
  const Form query{{"response_type", "code"},
                   {"client_id", sign_in_.client.id},
                   {"redirect_uri", redirect_},
                   {"state", state_},
                   {"code_challenge", crypto::to_base64url(crypto::sha256(verifier_))},
                   {"code_challenge_method", "S256"},
                   {"resource", sign_in_.resource.id},
                   {"scope", scope},
                   {"prompt", text::contains(scope, kOffline) ? "consent" : ""}};
  url_ = page.origin() + page.target + (text::contains(page.target, "?") ? "&" : "?") + encode_form(query);
}

/// RFC 7591.
void Authorization::register_client(Web& web, const Provider& provider) {
  const auto remedy =
      fmt::format("register a client there with the redirect URI {}, and give --client-id", redirect_);
  if (!provider["registration_endpoint"].given())
    throw std::runtime_error(
        fmt::format("{} does not register clients by itself; {}", provider.issuer(), remedy));
  const bool takes_public = provider.lists("token_endpoint_auth_methods_supported", "none");
  const char* with_secret = sign_in_.client.posts_secret ? "client_secret_post" : "client_secret_basic";
  std::vector<std::string> grants{"authorization_code"};
  if (!provider["grant_types_supported"].given() || provider.lists("grant_types_supported", "refresh_token"))
    grants.emplace_back("refresh_token");
  const json::Tree request{{"client_name", "callgate"},
                           {"application_type", "native"},
                           {"redirect_uris", json::Tree::array({redirect_})},
                           {"grant_types", grants},
                           {"response_types", json::Tree::array({"code"})},
                           {"token_endpoint_auth_method", takes_public ? "none" : with_secret}};

  const Answer answer =
      web.post(provider.endpoint("registration_endpoint"),
               {{"Content-Type", "application/json"}, {"Accept", "application/json"}}, json::dump(request));
  if (answer.status / 100 != 2 || answer["client_id"].string().empty()) {
    throw std::runtime_error(fmt::format("{} did not register callgate (HTTP {}: {}); {}", provider.issuer(),
                                         answer.status, text::quote(answer["error_description"].string()),
                                         remedy));
  }
  const auto method = answer["token_endpoint_auth_method"].string();
  sign_in_.client = {std::string(answer["client_id"].string()),
                     std::string(method == "none" ? "" : answer["client_secret"].string()),
                     method.empty() ? sign_in_.client.posts_secret : method == "client_secret_post"};
}

bool Authorization::is_answered_by(const Form& query) const {
  const auto state = query.find("state");
  return state != query.end() && crypto::equal_secrets(state->second, state_);
}

SignIn Authorization::finish(Web& web, Form query) {
  // RFC 9207. Nothing else in an answer from another issuer may be used or shown.
  if (!is_answered_by(query) ||
      ((issuer_names_itself_ || query.contains("iss")) && query["iss"] != sign_in_.resource.issuer))
    throw std::runtime_error(
        fmt::format("the answer did not come from {}; sign in again", sign_in_.resource.issuer));
  if (query.contains("error") || query["code"].empty()) {
    throw std::runtime_error(fmt::format("the sign-in was refused with {}: {}", text::quote(query["error"]),
                                         text::quote(query["error_description"])));
  }
  sign_in_.redeem(web, {{"grant_type", "authorization_code"},
                        {"code", query["code"]},
                        {"redirect_uri", redirect_},
                        {"code_verifier", verifier_}});
  return sign_in_;
}

SignIn sign_in_as_machine(Web& web, const Url& server, const LoginOptions& login_options) {
  Resource resource = discover_resource(web, server, login_options.issuer);
  const Provider provider = Provider::discover(web, resource.issuer);
  SignIn sign_in = SignIn::begin(std::move(resource), provider, login_options);
  sign_in.renew(web);
  return sign_in;
}

}  // namespace callgate::oauth
