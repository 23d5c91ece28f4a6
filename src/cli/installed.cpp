#include "installed.h"

#include <unistd.h>

#include "callgate/base/unicode.h"
#include "callgate/config/config.h"
#include "callgate/os/log.h"
#include "callgate/os/process.h"
#include "callgate/os/supervisor.h"
#include "output.h"

namespace callgate::cli {
namespace {

using os::kServiceConfig;
using os::kServiceState;

/// Fills in the service's config if that is meant.
void choose_service(Arguments& arguments) {
  const bool names_state = arguments.has("state-dir") || arguments.has("state-dsn") ||
                           arguments.has("server-config") || os::environment("XDG_STATE_HOME");
  const auto owner = os::owner_of(kServiceState);
  if (names_state || !owner || access(kServiceConfig, F_OK) != 0) return;
  if (geteuid() == 0 || geteuid() == *owner) {
    arguments.add("server-config", {{kServiceConfig}, "the service's config", false});
  } else {
    fmt::print(stderr, "callgate: this uses your own state; for that of the service, use sudo\n");
  }
}

void read_key_early(Arguments& arguments) {
  std::string key;
  try {
    key = config::read_audit_key(arguments);
  } catch (const std::runtime_error& error) {
    // The emergency stop must work without it, and the other commands check that it fits.
    if (arguments.command_name == "audit") throw;
    print_error(error.what());
  }
  arguments.add("audit-key", {{key}, "the audit key", false});
}

}  // namespace

void find_state(Arguments& arguments) {
  log::set_level(log::Level::error);
  if (arguments.has("SERVER") && arguments.typed("upstream"))
    throw UsageError("a server's name and --upstream are both given; keep one");
  choose_service(arguments);
  try {
    if (arguments.has("server-config"))
      arguments.server_names =
          config::borrow_settings(arguments.text("server-config"), arguments.text("SERVER"), arguments);
  } catch (const std::runtime_error& error) {
    if (arguments.has("SERVER")) throw;
    throw std::runtime_error(
        fmt::format("{}. To act without the config, give --state-dsn, or --state-dir such as {}",
                    error.what(), kServiceState));
  }
  // Where its config is silent, its unit says this.
  if (arguments.text("server-config") == kServiceConfig && !arguments.has("state-dir"))
    arguments.add("state-dir", {{kServiceState}, "the service's state", false});
  if (arguments.has("audit-key-file")) read_key_early(arguments);
}

void become_owner_of_state(const Arguments& arguments) {
  if (geteuid() == 0) os::become_owner_of(config::state_dir(arguments));
}

}  // namespace callgate::cli
