#include "endpoints.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <vector>

#include "callgate/base/url.h"
#include "callgate/json/tree.h"

namespace callgate::frontend {
namespace {

/// A client asks the first issuer.
std::vector<std::string> wanted_scopes(const identity::Realm& realm) {
  return realm.auth.issuers.empty() ? std::vector<std::string>() : realm.auth.issuers.front().scopes;
}

}  // namespace

RequestTarget RequestTarget::of(std::string_view path) {
  const auto first = path.substr(0, path.find('/', 1));
  const auto name = path.substr(std::min(first.size() + 1, path.size()));
  if (!name.empty() && percent_encode(name) != name) return {};
  for (const Endpoint* endpoint : {&kStreamable, &kOldStream, &kOldMessage}) {
    if (endpoint->path == first) return {endpoint, std::string(name)};
  }
  return {};
}

std::string RequestTarget::resource() const {
  if (endpoint == nullptr) return {};
  return std::string((endpoint == &kOldMessage ? kOldStream : *endpoint).path) + suffix();
}

std::string resource_metadata(const identity::Realm& realm, const RequestTarget& target) {
  json::Tree metadata{
      {"resource", realm.public_url + target.resource()},
      {"authorization_servers", json::array_of(realm.auth.issuers, &identity::Issuer::issuer)}};
  if (const auto scopes = wanted_scopes(realm); !scopes.empty()) metadata["scopes_supported"] = scopes;
  metadata["bearer_methods_supported"] = json::Tree::array({"header"});
  return json::dump(metadata);
}

std::string challenge_field(const identity::Realm& realm, const RequestTarget& target,
                            std::string_view error) {
  std::string field = R"(WWW-Authenticate: Bearer realm="callgate")";
  if (!error.empty()) field += fmt::format(R"(, error="{}")", error);
  if (!realm.auth.issuers.empty())
    field +=
        fmt::format(R"(, resource_metadata="{}{}{}")", realm.public_url, kMetadataPath, target.resource());
  if (const auto scopes = wanted_scopes(realm); !scopes.empty())
    field += fmt::format(R"(, scope="{}")", text::join(scopes, " "));
  return field + "\r\n";
}

}  // namespace callgate::frontend
