#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/mcp/id.h"

/// The messages that callgate writes itself.
namespace callgate::mcp {

inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;
inline constexpr int kMethodNotFound = -32601;
inline constexpr int kInvalidParams = -32602;
inline constexpr int kInternalError = -32603;
/// Revisions without sessions use kInvalidParams in its place.
inline constexpr int kResourceNotFound = -32002;
inline constexpr int kHeaderMismatch = -32020;
inline constexpr int kMissingCapability = -32021;
inline constexpr int kUnsupportedVersion = -32022;
/// Only 2025-11-25 has it.
inline constexpr int kUrlElicitationRequired = -32042;
/// callgate's own, outside the range that JSON-RPC reserves.
inline constexpr int kRefusedByPolicy = -31001;
inline constexpr int kNotConnected = -31002;

/// Whether it is a code that only a server of 2026-07-28 or later sends.
constexpr bool is_modern_error(int code) {
  return code >= kUnsupportedVersion && code <= kHeaderMismatch;
}

/// A JSON-RPC error, and the HTTP status that goes with it.
struct Error {
  int status;
  int code;
  std::string message;
};

/// A policy's refusal, as the agent is told it.
struct Refusal {
  std::string decision_id;
  std::string_view code;
  std::string_view rule;
  std::string_view message;
  std::optional<std::int64_t> retry_after_seconds;
  std::string_view approval_id;
};

[[gnu::cold]] std::string error_reply(const Id& id, const Error& error);
/// A server's error response, under another id.
std::string with_id(const Id& id, std::string_view error_response);
/// The one form of refusal that every client hands to the model.
std::string refusal_as_result(const Id& id, const Refusal& refusal);
std::string refusal_as_error(const Id& id, const Refusal& refusal);

std::string cancellation(const Id& request, std::string_view reason);
/// The notification is for a subscription, or for a session's stream if the id is absent.
std::string tools_changed(const Id& subscription);
/// The result with which a server ends a subscription in good order.
std::string subscription_closed(const Id& subscription);

}  // namespace callgate::mcp
