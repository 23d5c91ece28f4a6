#include "callgate/oauth/authorization.h"

#include <fmt/format.h>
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
    : redirect_(std::move(redirect)) {
  Resource resource = discover_resource(web, server, login_options.issuer);
  const Provider provider = Provider::discover(web, resource.issuer);
  constexpr std::string_view kMethods = "code_challenge_methods_supported";
  if (provider[kMethods].given() && !provider.lists(kMethods, "S256"))
    throw std::runtime_error(resource.issuer +
                             " does not offer PKCE with S256, without which MCP forbids signing in");
  // Entra and Cognito do PKCE without saying so.
  if (!provider[kMethods].given() && (login_options.client.id.empty() || login_options.issuer.empty()))
    throw std::runtime_error(resource.issuer +
                             " does not say that it does PKCE, without which MCP forbids signing in; if you "
                             "know that it does, name both the client and the issuer");
  sign_in_ = SignIn::begin(std::move(resource), provider, login_options);

  // OpenID providers give a refresh token only for this scope, and that only with a prompt. Asked for alone,
  // it would replace the default scopes.
  std::string& scope = sign_in_.resource.scope;
  constexpr std::string_view kOffline = "offline_access";
  if (!scope.empty() && !text::contains(scope, kOffline) && provider.lists("scopes_supported", kOffline))
    scope.append(" ").append(kOffline);
  if (sign_in_.client.id.empty()) register_client(web, provider);
  // Google has a parameter in place of that scope.
  const bool is_google = provider.endpoint("authorization_endpoint").host == "accounts.google.com";
  begin(provider, {{"access_type", is_google ? "offline" : ""},
                   {"prompt", is_google || text::contains(scope, kOffline) ? "consent" : ""}});
}

Authorization::Authorization(const Provider& provider, const LoginOptions& login_options,
                             std::string redirect)
    : sign_in_(SignIn::begin({}, provider, login_options)), redirect_(std::move(redirect)) {
  begin(provider, {{"nonce", nonce()}});
}

Authorization::Authorization(json::Value stored)
    : sign_in_(SignIn::from_json(stored)),
      redirect_(stored["redirect"].string()),
      state_(stored["state"].string()),
      verifier_(stored["verifier"].string()),
      issuer_names_itself_(stored["names_itself"].is_true()) {}

json::Tree Authorization::to_json() const {
  json::Tree all = sign_in_.to_json();
  all.update({{"redirect", redirect_},
              {"state", state_},
              {"verifier", verifier_},
              {"names_itself", issuer_names_itself_}});
  return all;
}

std::string Authorization::nonce() const {
  return crypto::to_base64url(crypto::sha256("nonce " + verifier_));
}

void Authorization::begin(const Provider& provider, Form query) {
  const Url page = provider.endpoint("authorization_endpoint");
  issuer_names_itself_ = provider["authorization_response_iss_parameter_supported"].is_true();
  query.insert({{"response_type", "code"},
                {"client_id", sign_in_.client.id},
                {"redirect_uri", redirect_},
                {"state", state_},
                {"code_challenge", crypto::to_base64url(crypto::sha256(verifier_))},
                {"code_challenge_method", "S256"},
                {"resource", sign_in_.resource.id},
                {"scope", sign_in_.resource.scope}});
  url_ = page.origin() + page.target + (text::contains(page.target, "?") ? "&" : "?") + encode_form(query);
}

/// RFC 7591.
void Authorization::register_client(Web& web, const Provider& provider) {
  const auto remedy = fmt::format(
      "register a client there with the redirect URI {}, and give its id as --client-id or oauth.client_id",
      redirect_);
  if (!provider["registration_endpoint"].given())
    throw std::runtime_error(
        fmt::format("{} does not register clients by itself; {}", provider.issuer(), remedy));
  const bool takes_public = provider.lists("token_endpoint_auth_methods_supported", "none");
  const char* with_secret = sign_in_.client.posts_secret ? "client_secret_post" : "client_secret_basic";
  std::vector<std::string> grants{"authorization_code"};
  if (!provider["grant_types_supported"].given() || provider.lists("grant_types_supported", "refresh_token"))
    grants.emplace_back("refresh_token");
  json::Tree request{{"client_name", "callgate"},
                     {"application_type", redirect_.starts_with("https") ? "web" : "native"},
                     {"redirect_uris", json::Tree::array({redirect_})},
                     {"grant_types", grants},
                     {"response_types", json::Tree::array({"code"})},
                     {"token_endpoint_auth_method", takes_public ? "none" : with_secret}};
  if (!sign_in_.resource.scope.empty()) request["scope"] = sign_in_.resource.scope;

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
  return state != query.end() && !state_.empty() && crypto::equal_secrets(state->second, state_);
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
  const Answer answer = sign_in_.redeem(web, {{"grant_type", "authorization_code"},
                                              {"code", query["code"]},
                                              {"redirect_uri", redirect_},
                                              {"code_verifier", verifier_}});
  id_token_ = answer["id_token"].string();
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
