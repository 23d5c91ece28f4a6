#include "callgate/os/supervisor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>

#include "callgate/base/text.h"
#include "callgate/base/url.h"
#include "callgate/os/files.h"
#include "callgate/os/process.h"

namespace callgate::os {
namespace {

constexpr const char* kHandedOver = "/run/callgate/credentials";

std::optional<std::uint64_t> number_in(const std::string& variable) {
  return text::parse_unsigned(environment(variable).value_or(""));
}

bool names_this_process(const std::string& variable) {
  return number_in(variable) == static_cast<std::uint64_t>(getpid());
}

}  // namespace

std::vector<std::string> private_service_folders() {
  return {kServiceState, kServiceRuntime, kServiceCredentials,
          environment("CREDENTIALS_DIRECTORY").value_or("")};
}

std::vector<PassedSocket> passed_sockets() {
  constexpr int kFirst = 3;
  constexpr std::uint64_t kMost = 64;
  std::vector<PassedSocket> sockets;
  if (!names_this_process("LISTEN_PID")) return sockets;
  const std::string list = environment("LISTEN_FDNAMES").value_or("");
  const auto names = text::split(list, ':');
  for (std::size_t i = 0; i < std::min(number_in("LISTEN_FDS").value_or(0), kMost); ++i) {
    sockets.push_back({kFirst + static_cast<int>(i), std::string(i < names.size() ? names[i] : "")});
    fcntl(sockets.back().fd, F_SETFD, FD_CLOEXEC);
  }
  return sockets;
}

void tell_supervisor(std::string_view state) {
  const std::string path = environment("NOTIFY_SOCKET").value_or("");
  sockaddr_un to{.sun_family = AF_UNIX};
  if (path.empty() || path.copy(to.sun_path, sizeof(to.sun_path)) == sizeof(to.sun_path)) return;
  if (path.starts_with('@')) to.sun_path[0] = '\0';
  // It is made once, so that the watchdog is still fed when descriptors have run out.
  static const Descriptor kSender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(kSender.get(), state.data(), state.size(), MSG_DONTWAIT, reinterpret_cast<const sockaddr*>(&to),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

std::optional<Duration> watchdog_time() {
  const auto microseconds = number_in("WATCHDOG_USEC").value_or(0);
  if (microseconds == 0 || (environment("WATCHDOG_PID") && !names_this_process("WATCHDOG_PID")))
    return std::nullopt;
  return std::chrono::duration_cast<Duration>(
      std::chrono::microseconds(std::min<std::uint64_t>(microseconds, INT64_MAX)));
}

bool is_supervisor_variable(std::string_view entry) {
  const auto name = entry.substr(0, entry.find('='));
  return text::is_among(name, {"NOTIFY_SOCKET", "LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES", "WATCHDOG_PID",
                               "WATCHDOG_USEC", "CREDENTIALS_DIRECTORY"});
}

bool logs_to_journal() {
  struct stat stream{};
  return fstat(STDERR_FILENO, &stream) == 0 &&
         environment("JOURNAL_STREAM") == fmt::format("{}:{}", stream.st_dev, stream.st_ino);
}

std::string credential_path(std::string_view name) {
  if (name.empty() || name.starts_with('.') || percent_encode(name) != name)
    throw std::runtime_error(
        "a credential's name is that of one file; use letters, digits, `-`, `_` and `.`");
  const auto folder = environment("CREDENTIALS_DIRECTORY");
  if (!folder) return fmt::format("{}/{}", kServiceCredentials, name);
  // The unit loads that whole folder, and systemd puts a prefix on each file from it.
  const std::string own = fmt::format("{}/{}", *folder, name);
  const bool is_handed_over =
      environment("RUNTIME_DIRECTORY") == kServiceRuntime && access(kHandedOver, F_OK) == 0;
  std::string path =
      is_handed_over ? fmt::format("{}/{}", kHandedOver, name) : fmt::format("{}/callgate_{}", *folder, name);
  if (access(own.c_str(), F_OK) == 0) path = own;
  if (access(path.c_str(), F_OK) != 0)
    throw std::runtime_error(fmt::format(
        "the credential {0} was not loaded; put it in {1}/{0}, and run `systemctl reload callgate`", name,
        kServiceCredentials));
  return path;
}

void hand_over_credentials() {
  namespace fs = std::filesystem;
  // That is as much as systemd would load.
  constexpr std::size_t kLargest = kMiB;
  std::map<std::string, std::string> credentials;
  for (const fs::directory_entry& entry : fs::directory_iterator(kServiceCredentials)) {
    if (entry.is_regular_file()) credentials[entry.path().filename()] = read_file(entry.path(), kLargest);
  }
  become_owner_of(kServiceRuntime);
  const Descriptor lock = lock_folder(kServiceRuntime);
  // The service may be reading, so it never finds the folder half filled.
  const std::string draft = std::string(kHandedOver) + ".new";
  fs::remove_all(draft);
  make_private_folder(draft);
  for (const auto& [name, content] : credentials) replace_file(fs::path(draft) / name, content);
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, kHandedOver,
                fs::exists(kHandedOver) ? RENAME_EXCHANGE : 0) != 0)
    fail("cannot hand over the credentials");
  fs::remove_all(draft);
}

}  // namespace callgate::os
