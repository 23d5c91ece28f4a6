#pragma once

#include <optional>
#include <string_view>

#include "callgate/base/headers.h"
#include "callgate/mcp/message.h"

/// The HTTP headers that repeat parts of a message, for routers that do not read bodies.
namespace callgate::mcp {

inline constexpr std::string_view kSessionHeader = "Mcp-Session-Id";
inline constexpr std::string_view kVersionHeader = "MCP-Protocol-Version";
inline constexpr std::string_view kMethodHeader = "Mcp-Method";
inline constexpr std::string_view kNameHeader = "Mcp-Name";
inline constexpr std::string_view kParamHeaderPrefix = "Mcp-Param-";
inline constexpr std::string_view kLastEventHeader = "Last-Event-ID";

/// What a client must accept in answer to a POST.
inline constexpr std::string_view kJsonOrEvents = "application/json, text/event-stream";

/// Refuses headers that disagree with the message, or that its revision requires and it lacks.
std::optional<Error> check_mirror(const Headers& headers, const Message& message);

/// Adds the headers that the message's revision requires, but for `Mcp-Param-*`; or says why no header can
/// hold one.
std::optional<Error> add_mirror(Headers& headers, const Message& message);

/// In Base64 between markers, if a header cannot hold the value as it is.
std::string encode_header_value(std::string_view value);
std::optional<std::string> decode_header_value(std::string_view value);

/// The headers that would be true of the same client's next message too.
Headers without_mirror(const Headers& headers);
/// The headers that the same client would send with a POST, even if these came with a GET.
Headers headers_for_post(const Headers& headers);

}  // namespace callgate::mcp
