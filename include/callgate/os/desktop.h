#pragma once

#include <optional>
#include <string>

#include "callgate/os/spawn.h"

namespace callgate::os {

/// The user's desktop, as `notify-send` reaches it.
struct Desktop {
  std::string program;
  /// The address of the session's bus, if the environment does not have it.
  std::string bus;

  /// A client starts its servers without the desktop's variables, so `on_stdio` also looks for the user's
  /// bus.
  static std::optional<Desktop> find(bool on_stdio);
  /// The command that shows a notification. `body` is plain text.
  [[nodiscard]] Launch notification(const std::string& title, std::string body) const;
};

}  // namespace callgate::os
