#pragma once

#include <string>
#include <vector>

#include "callgate/base/headers.h"
#include "callgate/desktop/client_config.h"
#include "callgate/os/spawn.h"

namespace callgate::desktop {

/// How to reach the server of an entry, with its variables filled in as its client would.
struct Server {
  /// Its command is empty for a server at a URL.
  os::Launch launch;
  std::string url;
  Headers headers;
  bool is_old_style = false;
  /// The values of its own variables and headers, by their names.
  std::vector<std::pair<std::string, std::string>> given;

  /// An entry that is wrapped gives the server within. Throws std::runtime_error.
  static Server of(Entry entry);
};

}  // namespace callgate::desktop
