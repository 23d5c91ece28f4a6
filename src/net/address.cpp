#include "callgate/net/address.h"

#include <fcntl.h>
#include <netinet/tcp.h>

#include "asio.h"
#include "callgate/base/url.h"

namespace callgate::net {

Tcp::endpoint to_endpoint(const Address& address) {
  return {asio::ip::make_address(address.host()), address.port()};
}

Address to_address(const Tcp::endpoint& endpoint) {
  auto host = endpoint.address();
  if (host.is_v6() && host.to_v6().is_v4_mapped())
    host = asio::ip::make_address_v4(asio::ip::v4_mapped, host.to_v6());
  return {host.to_string(), endpoint.port()};
}

Resolution resolve(const std::string& host, std::uint16_t port) {
  asio::io_context unused;
  ErrorCode error;
  Resolution resolution;
  for (const auto& found :
       Tcp::resolver(unused).resolve(host, std::to_string(port), Tcp::resolver::numeric_service, error))
    resolution.addresses.push_back(to_address(found.endpoint()));
  if (error) resolution.error = error.message();
  return resolution;
}

void tune_socket(int socket, const Address& address) {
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
  if (is_loopback_host(address.host()))
    setsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, kPlainControl.data(), kPlainControl.size());
}

}  // namespace callgate::net
