#include "callgate/net/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <array>
#include <cstring>

#include "callgate/base/url.h"

namespace callgate::net {

std::string Address::host() const {
  constexpr std::string_view kMapped = "::ffff:";
  std::array<char, NI_MAXHOST> name{};
  getnameinfo(raw(), size, name.data(), name.size(), nullptr, 0, NI_NUMERICHOST);
  std::string host = name.data();
  if (host.starts_with(kMapped) && host.find('.') != std::string::npos) host.erase(0, kMapped.size());
  return host;
}

std::uint16_t Address::port() const {
  return ntohs(storage.ss_family == AF_INET6 ? reinterpret_cast<const sockaddr_in6*>(&storage)->sin6_port
                                             : reinterpret_cast<const sockaddr_in*>(&storage)->sin_port);
}

Resolution resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int status = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
      status != 0) {
    return {.error = gai_strerror(status)};
  }
  Resolution resolution;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    Address& address = resolution.addresses.emplace_back();
    address.size = each->ai_addrlen;
    std::memcpy(&address.storage, each->ai_addr, each->ai_addrlen);
  }
  freeaddrinfo(found);
  return resolution;
}

os::Descriptor make_socket(const Address& address) {
  os::Descriptor made(socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (made) tune_socket(made.get());
  // Loopback has no congestion, so it gets the control that costs least where the machine's default is BBR.
  constexpr std::string_view kPlainControl = "reno";
  if (made && is_loopback_host(address.host()))
    setsockopt(made.get(), IPPROTO_TCP, TCP_CONGESTION, kPlainControl.data(), kPlainControl.size());
  return made;
}

void tune_socket(int socket) {
  const auto set = [socket](int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof(value));
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // Streams have no time limit, so only probes find a peer that has vanished.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 15);
  set(IPPROTO_TCP, TCP_KEEPCNT, 4);
}

}  // namespace callgate::net
