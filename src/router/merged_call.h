#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "link.h"

namespace callgate::router {

/// The place in a request's params that says which server it is for.
struct Address {
  enum class Kind : std::uint8_t { tool, prompt, uri, task };

  Kind kind = Kind::task;
  std::string shown;
  /// Where its string literal is. The size is 0 if it is missing.
  std::size_t offset = 0;
  std::size_t size = 0;

  /// Nothing for a method that is not one server's.
  static std::optional<Address> in(const Message& request);
  /// What it is on that server. Nothing if it is another's.
  [[nodiscard]] std::optional<std::string> on(const Names& names) const;
};

/// The place in a server's stream from which a client can resume a call. It is all in the event's id, so
/// nothing is kept for a client that has left.
struct Position {
  std::string session_tag;
  mcp::Id request;
  std::string event;

  [[nodiscard]] std::string shown(const Names& names) const;
  /// Takes what Names::own_token() makes of that. The request is absent if it is malformed.
  static Position parse(std::string_view own);
};

/// Sends a call that came to a merged URL under the server's own names, and renames the reply.
[[nodiscard]] net::FlowPtr send_merged(Link& link, Call call, Address address, Receiver& receiver);

}  // namespace callgate::router
