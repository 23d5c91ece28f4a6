#include "callgate/identity/jwt.h"

#include <fmt/core.h>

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

/// Scopes come as one text with spaces, or as a list. A role may have a space in its name.
std::vector<std::string> words_of(json::Value claims, std::string_view name) {
  const json::Value claim = find_claim(claims, name);
  if ((name != "scope" && name != "scp") || !claim.is(json::Type::string)) return json::strings_of(claim);
  const auto words = text::split(claim.string(), ' ');
  return {words.begin(), words.end()};
}

}  // namespace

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

Verdict Jwt::read_caller(const Issuer& issuer, std::string_view public_url, Time now) const {
  const auto time_in = [this](std::string_view claim) {
    const auto seconds = (*this)[claim].whole_number();
    return seconds
               ? std::optional(Time(std::chrono::seconds(std::clamp<std::int64_t>(*seconds, 0, UINT32_MAX))))
               : std::nullopt;
  };
  const auto expires = time_in("exp");
  const auto subject = (*this)["sub"].string();
  std::string name = caller_name(issuer);
  auto servers = servers_in_audience((*this)["aud"], issuer, public_url);

  if (!text::is_among(algorithm, issuer.algorithms))
    return Verdict::invalid("the token's algorithm is not accepted");
  if (!expires) return Verdict::invalid("the token has no expiry");
  if (*expires <= now) return Verdict::invalid("the token has expired");
  if ((*this)["nbf"].exists() && time_in("nbf").value_or(Time::max()) > now + kLeeway)
    return Verdict::invalid("the token is not valid yet");
  if (servers.empty()) return Verdict::invalid("the token's audience is not this server");
  if ((*this)["cnf"].exists())
    return Verdict::invalid("the token is bound to a key, and only bearer tokens are accepted");
  if (subject.empty() || subject.size() > kLongestName)
    return Verdict::invalid("the token has no usable subject");
  if (name.empty())
    return Verdict::invalid(fmt::format("the token has no usable name in its claim {}", issuer.name_claim));

  const auto scopes = words_of(claims->value(), (*this)["scope"].exists() ? "scope" : "scp");
  for (const std::string& wanted : issuer.scopes) {
    if (!text::is_among(wanted, scopes)) return {nullptr, 403, "the token lacks the scope " + wanted};
  }
  return {std::make_shared<Caller>(Caller{.id = fmt::format("jwt:{} {}", issuer.issuer, subject),
                                          .name = std::move(name),
                                          .roles = words_of(claims->value(), issuer.roles_claim),
                                          .kind = Caller::Kind::jwt,
                                          .servers = std::move(servers),
                                          .claims = claims,
                                          .expires = expires,
                                          .origin = issuer.signature})};
}

}  // namespace callgate::identity
