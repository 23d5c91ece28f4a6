#include <algorithm>
#include <utility>
#include <vector>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/config/readers.h"
#include "callgate/document/fields.h"
#include "callgate/oauth/discovery.h"
#include "keys.h"
#include "sections.h"

namespace callgate::config {
namespace {

std::optional<identity::SharedToken> read_token(const Values& values, std::string_view name,
                                                const std::string& variable) {
  std::optional<identity::SharedToken> token;
  if (values.has(name)) {
    const std::string given(text::trim(values.text(name)));
    if (!is_header_value(given))
      values.complain(name, values.label(name) + " has several lines; give one token");
    token.emplace(given);
  } else if (!variable.empty()) {
    values.attempt(name, [&] { token = token_from_environment(variable); });
  }
  return token;
}

/// Whoever can change what comes from there can be any caller.
void check_source(const Values& values, std::string_view name) {
  const auto url = Url::parse(values.text(name));
  if (values.has(name) && (!url || url->has_userinfo || !oauth::is_private_channel(*url)))
    values.refuse(name, "an https URL, or an http one on loopback");
}

bool is_prefix(std::string_view word) {
  return percent_encode(word) == word && word.size() <= 32;
}

identity::Issuer read_issuer(const Values& values, const Values& common, ConfigReader& reader) {
  identity::Issuer issuer{
      .issuer =
          values.required("issuer", "an entry of auth.jwt needs an `issuer`; give the `iss` of its tokens"),
      .audiences = values.one_or_more("audience"),
      .keys_url = values.text("jwks-url"),
      .egress = read_common_egress(common),
      .scopes = values.all("scopes")};
  check_source(values, "issuer");
  check_source(values, "jwks-url");
  if (values.has("algorithms")) issuer.algorithms = values.one_or_more("algorithms");
  for (const std::string& algorithm : issuer.algorithms) {
    if (!text::is_among(algorithm, identity::kJwtAlgorithms))
      values.refuse("algorithms", text::one_of(identity::kJwtAlgorithms), algorithm);
  }
  for (const std::string& scope : issuer.scopes) {
    if (!is_header_value(scope) || scope.find_first_of(" \t\"\\") != std::string::npos)
      values.refuse("scopes", "a list of single scopes", scope);
  }
  issuer.name_claim = values.text("name-claim", issuer.name_claim);
  issuer.roles_claim = values.text("roles-claim", issuer.roles_claim);
  issuer.prefix = values.text("prefix", issuer.prefix);
  if (!is_prefix(issuer.prefix)) values.refuse("prefix", "a short word with no colon, such as staff");
  issuer.client = {values.text("client-id"), values.text("client-secret")};
  if (values.has("client-secret") && !values.has("client-id"))
    values.complain("client-secret", "client_secret needs the client's id; add client_id");
  issuer.trust = values.digest("issuer") + values.digest("jwks-url") + values.digest("algorithms");
  issuer.signature = issuer.trust + values.digest() + common.digest("public-url") +
                     reader.files.watch(issuer.egress.tls.authorities);
  return issuer;
}

/// A list of maps, or one alone.
std::vector<const document::Node*> read_maps(const Values& values, std::string_view name,
                                             ConfigReader& reader) {
  const document::Node* node = values.node(name);
  if (node == nullptr) return {};
  if (node->is(document::Node::Kind::map)) return {node};
  std::vector<const document::Node*> maps;
  for (const auto& item : document::read_list(*node, values.label(name), reader.report))
    maps.push_back(item.get());
  return maps;
}

Admin::Oidc read_oidc(const document::Node& map, const Values& common, ConfigReader& reader) {
  const Values own = reader.read(map, "admin.oidc", kOidcKeys);
  Admin::Oidc oidc{
      .issuer =
          {.issuer =
               own.required("issuer", "admin.oidc needs an `issuer`; give your identity provider's URL"),
           .egress = read_common_egress(common),
           .name_claim = own.text("name-claim", "email"),
           .roles_claim = own.text("roles-claim", "roles"),
           .signature = own.digest("issuer") + own.digest("client-id") + own.digest("name-claim") +
                        own.digest("roles-claim"),
           .client = {own.required(
                          "client-id",
                          "admin.oidc needs a `client_id`; register the console with your identity provider"),
                      own.text("client-secret")}},
      .scope =
          text::join(oauth::plain_scopes("openid " + (own.has("scopes") ? text::join(own.all("scopes"), " ")
                                                                        : "profile email")),
                     " ")};
  check_source(own, "issuer");
  const document::Node* roles = own.node("roles");
  for (const document::Entry& role : roles != nullptr ? roles->entries : std::vector<document::Entry>()) {
    for (const document::Node* value :
         document::read_one_or_more(*role.value, "a role's values", reader.report))
      oidc.roles[role.key].push_back(
          reader.read_template(*value, "a role's value").value_or(identity::Template()).sample());
  }
  // A provider's own "admin" is often that of something else.
  if (!oidc.roles.contains("viewer") && !oidc.roles.contains("approver") && !oidc.roles.contains("admin"))
    own.complain("roles",
                 "admin.oidc must say who is a viewer, an approver or an admin; add `roles`, as in {admin: "
                 "[platform-team]}");
  return oidc;
}

}  // namespace

identity::AuthConfig read_auth_config(const Values& common, ConfigReader& reader) {
  identity::AuthConfig auth{.token = read_token(common, "token", "CALLGATE_TOKEN"),
                            .grants = common.toggle("grants")};
  const auto maps = read_maps(common, "jwt", reader);
  for (const document::Node* map : maps) {
    const Values own = reader.read(*map, "an entry of auth.jwt", kIssuerKeys);
    identity::Issuer issuer = read_issuer(own, common, reader);
    if (maps.size() > 1 && !own.has("prefix"))
      own.complain("prefix",
                   "with several issuers, one's names could pass for another's; give each a `prefix`");
    for (const identity::Issuer& other : auth.issuers) {
      if (other.issuer == issuer.issuer)
        own.complain("issuer", "this issuer is listed twice; give one entry all its audiences");
      if (own.has("prefix") && text::iequals(other.prefix, issuer.prefix))
        own.refuse("prefix", "one that no other issuer has");
    }
    auth.issuers.push_back(std::move(issuer));
  }
  // An `auth` that was left half written must not mean that everybody gets in.
  if (common.has("auth.") && !auth.any() && !common.toggle("allow-anonymous"))
    common.complain("auth.",
                    "`auth` turns nothing on, so every caller would be let in; add `grants: true`, `jwt` or "
                    "`token`, or remove it");
  return auth;
}

void read_admin_access(const Values& values, ConfigReader& reader, Admin& admin) {
  admin.token = read_token(values, "admin-token", "CALLGATE_ADMIN_TOKEN");
  if (const document::Node* oidc = values.node("admin-oidc")) admin.oidc = read_oidc(*oidc, values, reader);
  for (const document::Node* map : read_maps(values, "admin-users", reader)) {
    const Values own = reader.read(*map, "an entry of admin.users", kUserKeys);
    const std::string name = own.required("name", "an entry of admin.users needs a `name`; give one");
    const auto token = read_token(own, "token", "");
    if (!token) {
      own.complain("token", "an entry of admin.users needs a `token`; give one");
      continue;
    }
    const bool is_taken = (admin.token && admin.token->digest() == token->digest()) ||
                          std::ranges::any_of(admin.users, [&](const Admin::User& other) {
                            return other.name == name || other.token.digest() == token->digest();
                          });
    if (is_taken) own.complain("token", "another admin user has this name or token; give each its own");
    for (const std::string& role : own.all("roles")) {
      constexpr std::array<std::string_view, 3> kRoles{"viewer", "approver", "admin"};
      const auto near = text::nearest(text::lower(role), kRoles);
      if (near && *near != role)
        own.warn("roles", fmt::format("the role {} gives no rights; did you mean {}?", text::quote(role),
                                      text::quote(*near)));
    }
    admin.users.push_back({name, *token, own.all("roles")});
  }
}

}  // namespace callgate::config
