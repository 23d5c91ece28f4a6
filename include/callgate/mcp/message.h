#pragma once

#include <optional>
#include <string_view>

#include "callgate/json/reader.h"
#include "callgate/mcp/id.h"
#include "callgate/mcp/methods.h"
#include "callgate/mcp/replies.h"

namespace callgate::mcp {

enum class Kind : std::uint8_t { request, notification, response };

/// A client's message. Its views last as long as the reader's result.
struct Message {
  Kind kind = Kind::notification;
  Id id;
  std::string_view method;
  const MethodInfo* info = &kUnknownMethod;
  json::Value params;
  json::Value result;
  /// The revision named in `_meta`, or empty.
  std::string_view version;
  /// Why the message must be refused. Of the other fields, only `id` is then to be used.
  std::optional<Error> error;

  [[nodiscard]] bool is(Method wanted) const { return info->method == wanted; }
};

/// Reads a client's message, and refuses whatever a server could read in another way.
Message read_message(json::Reader& reader, json::Source source);

}  // namespace callgate::mcp
