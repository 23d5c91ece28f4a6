#include "callgate/os/local_socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <filesystem>

namespace callgate::os {
namespace {

struct LocalAddress {
  sockaddr_un address{.sun_family = AF_UNIX};
  /// Zero, which every call refuses, if the path is too long.
  socklen_t size = 0;

  explicit LocalAddress(const std::string& path) {
    if (path.size() >= sizeof(address.sun_path)) return;
    path.copy(address.sun_path, path.size());
    if (path.starts_with('@')) address.sun_path[0] = '\0';
    size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());
  }
  [[nodiscard]] const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&address); }
};

Descriptor local_socket(int type) {
  const int made = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
  if (made < 0) fail("cannot make a socket");
  return Descriptor(made);
}

}  // namespace

void send_datagram(const std::string& path, std::string_view message) {
  const LocalAddress to(path);
  // Made once, so that the watchdog is still fed when descriptors have run out.
  static const Descriptor kSender = local_socket(SOCK_DGRAM);
  sendto(kSender.get(), message.data(), message.size(), MSG_DONTWAIT, to.raw(), to.size);
}

Descriptor listen_locally(const std::string& path) {
  const LocalAddress at(path);
  if (std::filesystem::is_socket(path) &&
      connect(local_socket(SOCK_STREAM | SOCK_NONBLOCK).get(), at.raw(), at.size) != 0 &&
      errno == ECONNREFUSED)
    unlink(path.c_str());
  Descriptor made = local_socket(SOCK_STREAM | SOCK_NONBLOCK);
  if (bind(made.get(), at.raw(), at.size) != 0 || chmod(path.c_str(), S_IRUSR | S_IWUSR) != 0 ||
      listen(made.get(), SOMAXCONN) != 0)
    fail("cannot listen on " + path);
  return made;
}

std::string ask_locally(const std::string& path, Duration timeout) {
  const LocalAddress at(path);
  const Descriptor made = local_socket(SOCK_STREAM);
  const timeval wait{.tv_sec = std::chrono::ceil<std::chrono::seconds>(timeout).count()};
  setsockopt(made.get(), SOL_SOCKET, SO_RCVTIMEO, &wait, sizeof(wait));
  if (connect(made.get(), at.raw(), at.size) != 0) fail("cannot reach a running callgate at " + path);
  std::string answer;
  std::array<char, 4 * kKiB> buffer{};
  for (ssize_t size = 0;
       answer.size() < kMiB && (size = read(made.get(), buffer.data(), buffer.size())) != 0;) {
    if (size < 0) fail("no answer came from " + path);
    answer.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return answer;
}

}  // namespace callgate::os
