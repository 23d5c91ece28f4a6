#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "link.h"

namespace callgate::router {

/// The place in a request's params that says which server it is for.
struct Address {
  enum class Kind : std::uint8_t { tool, prompt, uri, task };

  Kind kind;
  /// A view of the string literal, which may be missing.
  std::string_view literal;

  /// Nothing for a method that is not one server's.
  static std::optional<Address> in(const Message& request);
  /// What it is on that server. Nothing if it is another's.
  [[nodiscard]] std::optional<std::string> on(const Names& names, std::string_view shown) const;
};

/// Sends a call that came to a merged URL under the server's own names, and renames the reply.
[[nodiscard]] net::FlowPtr send_merged(Link& link, Call call, Receiver& receiver);

}  // namespace callgate::router
