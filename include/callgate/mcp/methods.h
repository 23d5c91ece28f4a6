#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace callgate::mcp {

/// The methods that callgate treats specially; `other` is any other that a revision or official extension
/// defines.
enum class Method : std::uint8_t {
  unknown,
  other,
  initialize,
  discover,
  cancelled,
  tools_call,
  tools_list,
  subscriptions_listen,
  tasks_result,
  tasks_list,
};

struct MethodInfo {
  std::string_view name;
  Method method = Method::other;
  /// Policies judge it, so it is read with extra care.
  bool gated = false;
  /// The keys of a gated method's `params`, beside `_meta`.
  std::span<const std::string_view> keys;
  /// The key whose value the `Mcp-Name` header repeats, if there is one.
  std::string_view name_key;
};

inline constexpr MethodInfo kUnknownMethod{"", Method::unknown};

const MethodInfo& look_up_method(std::string_view name);

/// Whether `name` is not a gated method, but becomes one when letter case and white space are ignored.
bool imitates_gated_method(std::string_view name);

inline constexpr std::string_view kVersionKey = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";
inline constexpr std::string_view kClientInfoKey = "io.modelcontextprotocol/clientInfo";
inline constexpr std::string_view kServerInfoKey = "io.modelcontextprotocol/serverInfo";
inline constexpr std::string_view kLogLevelKey = "io.modelcontextprotocol/logLevel";
inline constexpr std::string_view kRelatedTaskKey = "io.modelcontextprotocol/related-task";
inline constexpr std::string_view kSubscriptionKey = "io.modelcontextprotocol/subscriptionId";

inline constexpr std::string_view kLastWithSessions = "2025-11-25";
inline constexpr std::string_view kFirstStateless = "2026-07-28";

/// Whether `version` is kFirstStateless or any other that is not known to use `initialize` and sessions.
bool is_stateless_revision(std::string_view version);

}  // namespace callgate::mcp
