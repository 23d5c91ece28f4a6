#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/base/units.h"
#include "callgate/os/files.h"

/// What systemd and a service tell each other. Without systemd, all of it is empty or does nothing.
namespace callgate::os {

/// Where the service that the package installs keeps things.
inline constexpr const char* kServiceFolder = "/etc/callgate";
inline constexpr const char* kServiceConfig = "/etc/callgate/callgate.yaml";
inline constexpr const char* kServiceCredentials = "/etc/callgate/credentials";
inline constexpr const char* kServiceState = "/var/lib/callgate";
inline constexpr const char* kServiceRuntime = "/run/callgate";

/// The folders with its state and its credentials, which need not exist.
std::vector<std::string> private_service_folders();

struct PassedSocket {
  int fd;
  /// Its unit's FileDescriptorName.
  std::string name;
};
/// They stay open for the life of the process.
std::vector<PassedSocket> passed_sockets();

/// `state` is a line such as `READY=1`; see sd_notify(3).
void tell_supervisor(std::string_view state);
/// How long it may go without a `WATCHDOG=1`.
std::optional<Duration> watchdog_time();
/// Whether a variable is meant for this process, and would mislead a child.
bool is_supervisor_variable(std::string_view entry);

/// Standard error goes to the journal, which adds the time and reads a level.
bool logs_to_journal();

/// The file that `${credential:NAME}` reads. Outside the service, it is the one that systemd would load.
/// Throws std::runtime_error.
std::string credential_path(std::string_view name);
/// For root: copies the service's credentials to where it reads them, since systemd loads them only at its
/// start. It takes on the service's user for good. Throws std::runtime_error.
void hand_over_credentials();

}  // namespace callgate::os
