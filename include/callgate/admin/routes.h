#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/json/tree.h"

namespace callgate::admin {

/// Each may do all that those before it may.
enum class Level : std::uint8_t { nobody, viewer, approver, admin };
std::string_view to_string(Level level);

struct Request;

/// One operation of the API. console/openapi.yaml describes each, and a test compares the two.
struct Route {
  enum class Runs : std::uint8_t {
    /// On the listener's loop, as it is about sessions.
    at_once,
    briefly,
    /// It reads the audit log or a policy, so few may run together.
    at_length,
    /// It waits for the identity provider, and anybody may ask, so it takes none of the others' places.
    for_anybody,
    /// It runs at length, and may ask the server that its path names, or without one any server.
    with_servers
  };

  std::string_view method;
  /// After `/api`, with each parameter in braces.
  std::string_view path;
  Level needs;
  Runs runs;
  /// Those of its query or its body, with spaces between. Any other is refused.
  std::string_view fields;
  /// Throws to refuse.
  json::Tree (*answer)(Request& request);

  /// Fills in the decoded parameters if it matches.
  bool matches(std::string_view asked, std::vector<std::string>& parameters) const;
};

std::span<const Route> routes();

/// A file of the console, built into the binary.
struct Asset {
  std::string_view name;
  std::string_view bytes;
};

/// Null if there is none of that name.
const Asset* find_asset(std::string_view name);

}  // namespace callgate::admin
