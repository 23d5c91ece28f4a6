#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "callgate/oauth/web.h"

/// Finding an authorization server and its endpoints. All of it throws std::runtime_error.
namespace callgate::oauth {

/// HTTPS, or HTTP that stays on this machine.
bool is_private_channel(const Url& url);

/// Equal, or an origin with and without its slash, which RFC 3986 takes for the same.
bool is_same_issuer(std::string_view one, std::string_view other);

/// An authorization server's metadata (RFC 8414, or OpenID Connect Discovery).
class Provider {
 public:
  /// Of its documents, it takes the first that has the key `needed`.
  static Provider discover(Web& web, const std::string& issuer, std::string_view needed = "token_endpoint");

  [[nodiscard]] json::Value operator[](std::string_view key) const { return metadata_.value()[key]; }
  [[nodiscard]] std::string issuer() const { return std::string((*this)["issuer"].string()); }
  /// Whether the list under `key` has `word`.
  [[nodiscard]] bool lists(std::string_view key, std::string_view word) const;
  [[nodiscard]] Url endpoint(std::string_view key) const;

 private:
  json::Owned metadata_;
  Url home_;
};

/// What an MCP server says about its protection (RFC 9728).
struct Resource {
  /// The value of the `resource` parameter (RFC 8707).
  std::string id;
  std::string issuer;
  /// The scopes that it asks for, with spaces between.
  std::string scope;
};

/// `issuer` chooses among several authorization servers, and may be empty.
Resource discover_resource(Web& web, const Url& server, const std::string& issuer);

/// Each scope once, less any that would not be one plain word to a shell. There are at most 32.
std::vector<std::string> plain_scopes(std::string_view scope);

/// A parameter of the Bearer challenge in a `WWW-Authenticate` header, or empty.
std::string challenge_parameter(std::string_view header, std::string_view name);

}  // namespace callgate::oauth
