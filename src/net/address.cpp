#include "callgate/net/address.h"

#include "asio.h"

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

}  // namespace callgate::net
