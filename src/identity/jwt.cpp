#include "callgate/identity/jwt.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/base/unicode.h"

namespace callgate::identity {
namespace {

constexpr std::size_t kLongestName = 256;

std::string_view without_final_slash(std::string_view url) {
  return url.substr(0, url.size() - (url.ends_with('/') ? 1 : 0));
}

std::vector<std::string> servers_in_audience(json::Value claim, const Issuer& issuer,
                                             std::string_view public_url) {
  std::vector<std::string> servers;
  for (const std::string& given : json::strings_of(claim)) {
    const auto audience = without_final_slash(given);
    const auto path =
        text::istarts_with(audience, public_url) ? audience.substr(public_url.size()) : "elsewhere";
    // One server's URL means that server, even if the config lists it.
    if (path.starts_with("/mcp/") || path.starts_with("/sse/")) {
      if (!text::contains(path, "*")) servers.emplace_back(path.substr(path.find('/', 1) + 1));
      continue;
    }
    if (path.empty() && issuer.audiences.empty()) return {"*"};
    for (const std::string& accepted : issuer.audiences) {
      if (audience == without_final_slash(accepted)) return {"*"};
    }
    // The empty name is that of the URL at which all servers are merged.
    if (path == "/mcp") servers.emplace_back();
  }
  return servers;
}

std::optional<Time> time_in(json::Value claim) {
  const auto seconds = claim.whole_number();
  return seconds
             ? std::optional(Time(std::chrono::seconds(std::clamp<std::int64_t>(*seconds, 0, UINT32_MAX))))
             : std::nullopt;
}

std::vector<std::string> servers_opened_by(const Jwt& jwt, const Issuer& issuer,
                                           std::string_view public_url) {
  // Cognito's access tokens name only their client, and its ID tokens have that client as their audience.
  if (jwt["token_use"].string() == "id") return {};
  if (!jwt["aud"].exists() && jwt["token_use"].string() == "access" &&
      text::is_among(jwt["client_id"].string(), issuer.audiences))
    return {"*"};
  return servers_in_audience(jwt["aud"], issuer, public_url);
}

/// Entra is asked for APP/NAME, and writes NAME alone into a token for that application. Where several are
/// accepted, the token's audience must say that it is the one.
bool has_short_scope(const Jwt& jwt, const Issuer& issuer, std::string_view wanted) {
  const auto slash = wanted.rfind('/');
  const auto application = wanted.substr(0, slash);
  const std::string audience(jwt["aud"].string());
  const bool is_entras = application.starts_with("api://") || jwt["tid"].given();
  const bool is_for_it = application == audience || application == "api://" + audience ||
                         issuer.audiences == std::vector{audience};
  return text::contains(application, "://") && is_entras && is_for_it &&
         text::is_among(wanted.substr(slash + 1), words_of(jwt.claims->value(), "scp"));
}

}  // namespace

/// Only scopes are split at spaces, since a role may have one in its name.
std::vector<std::string> words_of(json::Value claims, std::string_view name) {
  const json::Value claim = find_claim(claims, name);
  if ((name == "scope" || name == "scp") && claim.is(json::Type::string)) {
    const auto words = text::split(claim.string(), ' ');
    return {words.begin(), words.end()};
  }
  if (!claim.is(json::Type::object)) return json::strings_of(claim);
  std::vector<std::string> keys;
  for (const json::Member member : claim.members()) {
    if (!text::is_among(json::canonical(member.value), {"false", "null", "0", R"("")", R"("false")"}))
      keys.emplace_back(member.key);
  }
  return keys;
}

std::optional<Jwt> Jwt::parse(std::string_view token) {
  const auto parts = token.size() <= kLongest ? text::split(token, '.') : std::vector<std::string_view>();
  if (parts.size() != 3 || !crypto::from_base64url(parts[2])) return std::nullopt;
  const json::Owned header = json::parse(crypto::from_base64url(parts[0]).value_or(""));
  auto claims = std::make_shared<json::Owned>(json::parse(crypto::from_base64url(parts[1]).value_or("")));
  const json::Value fields = header.value();
  // No extension is understood, so none may be critical.
  if (!fields.is(json::Type::object) || fields["crit"].exists() || !claims->value().is(json::Type::object))
    return std::nullopt;
  return Jwt{std::string(token), std::string(fields["alg"].string()), std::string(fields["kid"].string()),
             std::move(claims)};
}

std::string Jwt::caller_name(const Issuer& issuer) const {
  const auto name = find_claim(claims->value(), issuer.name_claim).string();
  return name.empty() || name.size() > kLongestName || text::printable(name) != name
             ? ""
             : fmt::format("{}:{}", issuer.prefix, name);
}

std::string_view Jwt::why_not_at(Time now) const {
  const auto expires = time_in((*this)["exp"]);
  if (!expires) return "the token has no expiry";
  if (*expires <= now) return "the token has expired";
  const bool is_early =
      (*this)["nbf"].exists() && time_in((*this)["nbf"]).value_or(Time::max()) > now + kLeeway;
  return is_early ? "the token is not valid yet" : "";
}

Verdict Jwt::read_caller(const Issuer& issuer, std::string_view public_url, Time now) const {
  const auto subject = (*this)["sub"].string();
  std::string name = caller_name(issuer);
  auto servers = servers_opened_by(*this, issuer, public_url);

  if (!text::is_among(algorithm, issuer.algorithms))
    return Verdict::invalid("the token's algorithm is not accepted");
  if (const auto why = why_not_at(now); !why.empty()) return Verdict::invalid(std::string(why));
  if (servers.empty()) return Verdict::invalid("the token's audience is not this server");
  if ((*this)["cnf"].exists())
    return Verdict::invalid("the token is bound to a key, and only bearer tokens are accepted");
  if (subject.empty() || subject.size() > kLongestName)
    return Verdict::invalid("the token has no usable subject");
  if (name.empty())
    return Verdict::invalid(fmt::format("the token has no usable name in its claim {}", issuer.name_claim));

  const auto scopes = words_of(claims->value(), (*this)["scope"].exists() ? "scope" : "scp");
  for (const std::string& wanted : issuer.scopes) {
    if (!text::is_among(wanted, scopes) && !has_short_scope(*this, issuer, wanted))
      return {nullptr, 403, "the token lacks the scope " + wanted};
  }
  return {std::make_shared<Caller>(Caller{.id = issuer.caller_id(subject),
                                          .name = std::move(name),
                                          .roles = words_of(claims->value(), issuer.roles_claim),
                                          .kind = Caller::Kind::jwt,
                                          .servers = std::move(servers),
                                          .claims = claims,
                                          .expires = time_in((*this)["exp"]),
                                          .origin = issuer.signature,
                                          .token = text})};
}

}  // namespace callgate::identity
