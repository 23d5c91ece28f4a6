#include "callgate/oauth/discovery.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <utility>

#include "callgate/base/unicode.h"

namespace callgate::oauth {
namespace {

std::string bare_path(const Url& url) {
  const auto path = url.path();
  return std::string(path.substr(0, path.size() - (path.ends_with('/') ? 1 : 0)));
}

Url at_path(Url url, std::string path) {
  url.target = std::move(path);
  return url;
}

/// What a remote party names must not lead to this machine's own plain-text services.
Url link_from(const Url& source, std::string_view link, std::string_view what) {
  auto url = Url::parse(link);
  if (!url || !is_private_channel(*url) || (url->scheme != "https" && !is_loopback_host(source.host))) {
    throw std::runtime_error(fmt::format("{} gives {} as its {}, where an https URL is needed",
                                         source.origin(), text::quote(link), what));
  }
  return std::move(*url);
}

/// Takes a token or a quoted string from the front.
std::string take_word(std::string_view& rest) {
  std::string word;
  if (!rest.starts_with('"')) {
    word = rest.substr(0, rest.find_first_of(" \t,="));
    rest.remove_prefix(word.size());
    return word;
  }
  std::size_t at = 1;
  for (; at < rest.size() && rest[at] != '"'; ++at)
    word += rest[rest[at] == '\\' && at + 1 < rest.size() ? ++at : at];
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return word;
}

std::string challenge_of(Web& web, const Url& server) {
  const Answer answer = web.post(
      server, {{"Content-Type", "application/json"}, {"Accept", "application/json, text/event-stream"}},
      R"({"jsonrpc":"2.0","id":0,"method":"ping"})");
  std::string challenges;
  for (const auto [name, value] : answer.headers) {
    if (text::iequals(name, "WWW-Authenticate")) challenges.append(value) += ',';
  }
  return challenges;
}

Resource read_resource(const Answer& metadata, const Url& server, const std::string& issuer) {
  Resource resource{.id = std::string(metadata["resource"].string()),
                    .scope = text::join(json::strings_of(metadata["scopes_supported"]), " ")};
  // Otherwise a server could have us fetch it a token that is good for another.
  const auto named = Url::parse(resource.id);
  if (!named || !named->same_origin(server) ||
      !(bare_path(server) + "/").starts_with(bare_path(*named) + "/")) {
    throw std::runtime_error(fmt::format(
        "the server's metadata is for {}, and not for its own URL; use that one, if it is the same server",
        text::quote(resource.id)));
  }
  const auto issuers = json::strings_of(metadata["authorization_servers"]);
  const auto is_meant = [&issuer](const std::string& each) {
    return issuer.empty() || is_same_issuer(each, issuer);
  };
  if (std::ranges::none_of(issuers, is_meant)) {
    throw std::runtime_error(
        fmt::format("the server's authorization servers are [{}]; the issuer must be one of them",
                    text::join(issuers, ", ")));
  }
  resource.issuer = issuer.empty() ? issuers.front() : issuer;
  if (issuer.empty()) link_from(server, resource.issuer, "authorization server");
  return resource;
}

}  // namespace

bool is_private_channel(const Url& url) {
  return url.scheme == "https" || (url.scheme == "http" && is_loopback_host(url.host));
}

bool is_same_issuer(std::string_view one, std::string_view other) {
  if (one.size() > other.size()) std::swap(one, other);
  return one == other || (std::ranges::count(one, '/') == 2 && other == std::string(one) + "/");
}

Provider Provider::discover(Web& web, const std::string& issuer, std::string_view needed) {
  const auto home = Url::parse(issuer);
  if (!home || !is_private_channel(*home))
    throw std::runtime_error(fmt::format("the issuer {} is not an https URL", text::quote(issuer)));
  const std::string path = bare_path(*home);
  std::vector places{"/.well-known/oauth-authorization-server" + path,
                     "/.well-known/openid-configuration" + path};
  if (!path.empty()) places.push_back(path + "/.well-known/openid-configuration");

  std::string why = "publishes no OAuth or OpenID metadata; check the issuer";
  for (const std::string& place : places) {
    Answer answer = web.get(at_path(*home, place));
    const auto named = answer["issuer"].string();
    if (answer.status != 200 || named.empty()) continue;
    if (!is_same_issuer(named, issuer)) {
      why = fmt::format("calls itself {}; the issuer must be exactly that", text::quote(named));
      continue;
    }
    if (!answer[needed].given()) {
      why = fmt::format("publishes no {}; check the issuer", needed);
      continue;
    }
    Provider provider;
    provider.metadata_ = std::move(answer.body);
    provider.home_ = *home;
    return provider;
  }
  throw std::runtime_error(fmt::format("{} {}", issuer, why));
}

bool Provider::lists(std::string_view key, std::string_view word) const {
  return text::is_among(word, json::strings_of((*this)[key]));
}

Url Provider::endpoint(std::string_view key) const {
  return link_from(home_, (*this)[key].string(), key);
}

Resource discover_resource(Web& web, const Url& server, const std::string& issuer) {
  if (!is_private_channel(server))
    throw std::runtime_error("a token would travel to the server unencrypted; use its https URL");
  const std::string challenge = challenge_of(web, server);
  const std::string named = challenge_parameter(challenge, "resource_metadata");
  const std::string usual = "/.well-known/oauth-protected-resource";
  const auto places = named.empty()
                          ? std::vector{at_path(server, usual + bare_path(server)), at_path(server, usual)}
                          : std::vector{link_from(server, named, "resource_metadata")};
  // In 2025-03-26 a server had no such metadata, and was its own authorization server.
  Resource resource{server.origin() + bare_path(server), issuer.empty() ? server.origin() : issuer};
  for (const Url& place : places) {
    const Answer answer = web.get(place);
    if (answer.status != 200 || !answer["resource"].given()) continue;
    resource = read_resource(answer, server, issuer);
    break;
  }
  if (std::string scope = challenge_parameter(challenge, "scope"); !scope.empty())
    resource.scope = std::move(scope);
  return resource;
}

std::vector<std::string> plain_scopes(std::string_view scope) {
  constexpr std::size_t kMost = 32;
  constexpr std::size_t kLongest = 200;
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || text::contains(":._/-+@=", {&c, 1});
  };
  std::vector<std::string> scopes;
  for (const auto word : text::split(scope, ' ')) {
    if (!word.empty() && word.size() <= kLongest && !word.starts_with('-') &&
        std::ranges::all_of(word, is_plain) && !text::is_among(word, scopes) && scopes.size() < kMost)
      scopes.emplace_back(word);
  }
  return scopes;
}

std::string challenge_parameter(std::string_view header, std::string_view name) {
  const auto skip = [&header](std::string_view characters) {
    header.remove_prefix(std::min(header.find_first_not_of(characters), header.size()));
  };
  bool in_bearer = false;
  for (skip(" \t,="); !header.empty(); skip(" \t,=")) {
    const std::string word = take_word(header);
    skip(" \t");
    if (!header.starts_with('=')) {
      in_bearer = text::iequals(word, "Bearer");
      continue;
    }
    skip("= \t");
    if (std::string value = take_word(header); in_bearer && text::iequals(word, name)) return value;
  }
  return {};
}

}  // namespace callgate::oauth
