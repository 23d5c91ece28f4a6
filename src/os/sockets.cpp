#include "callgate/os/sockets.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "callgate/base/url.h"

namespace callgate::os {

void tune_socket(int socket, std::string_view host) {
  const auto set = [socket](int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof(value));
  };
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // Streams have no time limit, so only probes find a peer that has vanished.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 15);
  set(IPPROTO_TCP, TCP_KEEPCNT, 4);
  // Loopback has no congestion, so it gets the control that costs least where the machine's default is BBR.
  constexpr std::string_view kPlainControl = "reno";
  if (is_loopback_host(host))
    setsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, kPlainControl.data(), kPlainControl.size());
}

bool is_listening(int socket) {
  int listens = 0;
  socklen_t size = sizeof(listens);
  return getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 && listens != 0;
}

}  // namespace callgate::os
