#pragma once

#include <string>
#include <string_view>

#include "callgate/identity/authenticator.h"

namespace callgate::frontend {

struct Endpoint {
  std::string_view path;
  std::string_view methods;
};
inline constexpr Endpoint kStreamable{"/mcp", "GET, POST, DELETE"};
inline constexpr Endpoint kOldStream{"/sse", "GET"};
inline constexpr Endpoint kOldMessage{"/message", "POST"};

/// What a path such as `/mcp/NAME` leads to.
struct RequestTarget {
  const Endpoint* endpoint = nullptr;
  /// Empty in the single-server form. There may be no such server.
  std::string server;

  static RequestTarget of(std::string_view path);

  /// With a slash before it, unless it is empty.
  [[nodiscard]] std::string suffix() const { return server.empty() ? "" : "/" + server; }
  /// The path that a client was given, which names the resource that it gets a token for.
  [[nodiscard]] std::string resource() const;
};

inline constexpr std::string_view kMetadataPath = "/.well-known/oauth-protected-resource";

/// RFC 9728. It is the same whether or not there is such a server, which only callers may learn.
std::string resource_metadata(const identity::Realm& realm, const RequestTarget& target);

/// A whole `WWW-Authenticate` line. `error` is a code of RFC 6750, or empty.
std::string challenge_field(const identity::Realm& realm, const RequestTarget& target,
                            std::string_view error);

}  // namespace callgate::frontend
