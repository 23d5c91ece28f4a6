#pragma once

#include <string>
#include <string_view>

#include "callgate/oauth/web.h"

/// Finding an authorization server and its endpoints. All of it throws std::runtime_error.
namespace callgate::oauth {

/// HTTPS, or HTTP that stays on this machine.
bool is_private_channel(const Url& url);

/// An authorization server's metadata (RFC 8414, or OpenID Connect Discovery).
class Provider {
 public:
  static Provider discover(Web& web, const std::string& issuer);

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
  /// For the `resource` parameter (RFC 8707).
  std::string id;
  std::string issuer;
  /// The scopes that it asks for, with spaces between.
  std::string scope;
};

/// `issuer` chooses among several authorization servers, and may be empty.
Resource discover_resource(Web& web, const Url& server, const std::string& issuer);

/// A parameter of the Bearer challenge in a `WWW-Authenticate` header, or empty.
std::string challenge_parameter(std::string_view header, std::string_view name);

}  // namespace callgate::oauth
