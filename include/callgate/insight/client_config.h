#pragma once

#include <string>
#include <vector>

#include "callgate/base/headers.h"
#include "callgate/os/spawn.h"

namespace callgate::insight {

/// A server as an MCP client's config has it, with its variables filled in.
struct ClientEntry {
  std::string name;
  /// Its command is empty for a server at a URL.
  os::Launch launch;
  std::string url;
  Headers headers;
  bool is_old_style = false;
  /// Why it cannot be reached, if that is known already.
  std::string trouble;
};

/// Those of Claude Desktop, Claude Code, Cursor and VS Code. Throws std::runtime_error.
std::vector<ClientEntry> read_client_config(const std::string& path);

}  // namespace callgate::insight
