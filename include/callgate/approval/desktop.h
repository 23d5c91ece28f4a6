#pragma once

#include <optional>
#include <string>

#include "callgate/os/spawn.h"
#include "callgate/store/operations.h"

namespace callgate::approval {

/// The user's desktop, as `notify-send` reaches it.
struct Desktop {
  std::string program;
  /// The address of the session's bus, if the environment does not have it.
  std::string bus;

  /// A client starts its servers without the desktop's variables, so `on_stdio` also looks for the user's
  /// bus.
  static std::optional<Desktop> find(bool on_stdio);
  /// It has none of the call's arguments, as other users can read a command's.
  [[nodiscard]] os::Launch notification_of(const store::Approval& request) const;
};

}  // namespace callgate::approval
