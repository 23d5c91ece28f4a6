#pragma once

#include <optional>
#include <string>

#include "callgate/desktop/client_config.h"

/// An entry that passes through callgate, and the one that it stands for.
namespace callgate::desktop {

struct Guard {
  std::string program;
  std::string policy;
  std::string name;
  std::string state_dir;

  /// Nothing, unless `wrap` has written the entry.
  static std::optional<Guard> of(const Entry& entry);
};

/// Whether its command is callgate, whoever has written that.
bool runs_callgate(const Entry& entry);

/// A URL and its headers go into `env`, which other users cannot see and in which the client still fills in
/// its variables.
json::Tree wrapped(const Entry& entry, const Guard& guard);
/// Takes an entry that has a Guard. Throws std::runtime_error.
json::Tree unwrapped(const Entry& entry);

}  // namespace callgate::desktop
