#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "callgate/gate/gate.h"

namespace callgate::router {

/// A server, as one loop reaches it.
struct ServerEntry {
  /// What follows `/mcp/`.
  std::string name;
  gate::Gate* gate;
  /// The caller needs one of these, if there are any.
  std::vector<std::string> roles;
  std::vector<std::string> passed_headers;
  /// It counts the open requests of all loops. `max_requests` caps them, unless it is 0.
  std::shared_ptr<std::atomic<std::size_t>> requests;
  std::size_t max_requests = 0;
  /// A client without sessions is translated for at its own URL, and not left to fall back by itself.
  bool translates = false;
  /// Each caller connects an account of its own there.
  bool has_accounts = false;
};

/// Servers that are offered as one.
struct GroupSettings {
  /// What follows `/mcp/`. It is empty for the group of all servers.
  std::string name;
  std::vector<std::string> servers;
  /// It offers a search in place of their tools.
  bool searches = false;
};

}  // namespace callgate::router
