#include "api.h"
#include "callgate/audit/log.h"
#include "callgate/base/unicode.h"
#include "callgate/identity/openid.h"

namespace callgate::admin {
namespace {

json::Tree open_session(Request& request, const User& user) {
  const auto [cookie, csrf] = request.context.authenticator.open_session(user);
  request.fields = cookie;
  request.record(audit::record("admin").text("action", "sign_in").text("by", user.name));
  return {{"user", user_json(user)}, {"csrf", csrf}};
}

const config::Admin::Oidc& oidc_of(const Request& request) {
  const auto& admin = request.view.config->admin;
  if (!admin || !admin->oidc)
    throw Problem(404, "no identity provider is set; the operator can add admin.oidc");
  return *admin->oidc;
}

/// Only the config gives the console's own three roles. The claim's other values count for `approvers`.
std::vector<std::string> roles_of(const identity::Jwt& person, const config::Admin::Oidc& oidc) {
  const auto claimed = identity::words_of(person.claims->value(), oidc.issuer.roles_claim);
  std::vector<std::string> roles;
  for (const auto& [role, values] : oidc.roles) {
    if (text::overlap(values, claimed)) roles.push_back(role);
  }
  std::ranges::copy_if(claimed, std::back_inserter(roles), [&oidc](const std::string& value) {
    return !oidc.roles.contains(value) && !text::is_among(value, {"viewer", "approver", "admin"});
  });
  return roles;
}

User user_for(const identity::Jwt& person, const config::Admin::Oidc& oidc,
              const identity::AuthConfig& auth) {
  const identity::Issuer& issuer = oidc.issuer;
  const std::string name = person.caller_name(issuer);
  const bool is_unverified =
      issuer.name_claim == "email" &&
      text::is_among(json::canonical(person["email_verified"]), {"false", R"("false")"});
  if (name.empty() || is_unverified)
    throw Problem(
        403,
        fmt::format("the identity provider gives no {}{} for you; the operator can set admin.oidc.name_claim",
                    is_unverified ? "verified " : "", issuer.name_claim));
  User user{.name = name.substr(issuer.prefix.size() + 1),
            .digest = issuer.caller_id(person["sub"].string()),
            .provider = signature_of(oidc)};
  user.give_roles(roles_of(person, oidc));
  for (const identity::Issuer& other : auth.issuers) {
    user.aliases.push_back(other.prefix + ":" + user.name);
    if (other.issuer == issuer.issuer) user.aliases.push_back(person.caller_name(other));
  }
  return user;
}

}  // namespace

json::Tree user_json(const User& user) {
  return {{"name", user.name}, {"roles", user.roles}, {"level", to_string(user.level)}};
}

json::Tree describe_api(Request& /*request*/) {
  const Asset* description = find_asset("openapi.json");
  if (description == nullptr)
    throw Problem(404, "this binary was built without the console; see console/openapi.yaml");
  return json::verbatim(description->bytes);
}

json::Tree sign_in(Request& request) {
  const User user =
      request.context.authenticator.admit_token(text::trim(request.required("token")), request.address);
  user.require(Level::viewer);
  return open_session(request, user);
}

json::Tree show_provider(Request& request) {
  const auto& admin = request.view.config->admin;
  return {{"provider", json::text_or_null(admin && admin->oidc
                                              ? Url::parse(admin->oidc->issuer.issuer).value_or(Url()).host
                                              : "")}};
}

json::Tree begin_sign_in(Request& request) {
  const config::Admin::Oidc& oidc = oidc_of(request);
  std::string console = request.view.config->admin.value().url;
  // The origin has been checked to be the console's own.
  if (console.empty()) console = request.headers.find("Origin").value_or("");
  if (console.empty()) throw Problem(400, "this is for a browser; open the console");
  oauth::Web web(oidc.issuer.egress, request.stop);
  const oauth::Authorization authorization = identity::ask_who(web, oidc.issuer, oidc.scope, console + "/");
  request.finish = [url = authorization.url(),
                    cookie = request.context.cipher.seal(
                        signature_of(oidc), json::dump(authorization.to_json()))](Request& same) {
    same.fields = same.context.authenticator.flow_cookie_line(cookie);
    return json::Tree{{"url", url}};
  };
  return {};
}

json::Tree finish_sign_in(Request& request) {
  const config::Admin::Oidc& oidc = oidc_of(request);
  const oauth::Authorization authorization(
      json::parse(request.context.cipher.open(signature_of(oidc), request.flow_cookie).value_or("")).value());
  Form answer = parse_form(request.required("query")).value_or(Form());
  if (!authorization.is_answered_by(answer))
    throw Problem(403, "that sign-in was not begun in this browser, or has taken too long; sign in again");
  oauth::Web web(oidc.issuer.egress, request.stop);
  const User user = user_for(identity::learn_who(web, oidc.issuer, authorization, std::move(answer)), oidc,
                             request.view.config->auth);
  if (user.level == Level::nobody)
    request.record(audit::record("auth")
                       .text("caller", user.name)
                       .number("status", 403)
                       .text("reason", "no role of the console's is theirs"));
  user.require(Level::viewer);
  request.finish = [user](Request& same) { return open_session(same, user); };
  return {};
}

json::Tree show_user(Request& request) {
  return user_json(request.user);
}

json::Tree sign_out(Request& request) {
  request.fields = request.context.authenticator.close_session(request.headers);
  return json::Tree::object();
}

}  // namespace callgate::admin
