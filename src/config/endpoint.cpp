// Where to listen.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "callgate/base/text.h"
#include "callgate/config/readers.h"
#include "callgate/os/supervisor.h"

namespace callgate::config {

HostPort read_host_port(const Values& values, std::string_view name) {
  const std::string written = values.text(name);
  const auto colon = written.rfind(':');
  const auto port = text::parse_unsigned(std::string_view(written).substr(colon + 1));
  if (!port || *port > UINT16_MAX || text::contains(written, "/")) {
    values.refuse(name, "HOST:PORT, such as 127.0.0.1:8080");
    return {};
  }
  return {colon == std::string::npos ? std::nullopt : std::optional(written.substr(0, colon)),
          static_cast<std::uint16_t>(*port)};
}

net::Address resolve_local(std::string host, std::uint16_t port) {
  if (host.empty()) host = "0.0.0.0";
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto [addresses, error] = net::resolve(host, port);
  if (addresses.empty())
    throw std::runtime_error(
        fmt::format("cannot listen on {}: {}; give an address of this machine", host, error));
  // Of a name's addresses, the IPv4 one is reachable by the most clients.
  const auto ipv4 = std::ranges::find_if(addresses, &net::Address::is_ipv4);
  return ipv4 != addresses.end() ? *ipv4 : addresses.front();
}

std::vector<net::ListenPlace> passed_listeners(bool for_admin) {
  std::vector<net::ListenPlace> places;
  for (const auto& [fd, name] : os::passed_sockets()) {
    if ((name == "admin") == for_admin) places.push_back(net::ListenPlace::of_socket(fd));
  }
  return places;
}

Endpoint make_endpoint(const std::optional<net::Address>& wanted, std::vector<net::ListenPlace> places) {
  const auto is_wanted = [&wanted](const net::ListenPlace& place) {
    return place.address.port() == wanted->port() &&
           (place.address.host() == wanted->host() || place.address.host() == "::");
  };
  if (wanted && std::ranges::none_of(places, is_wanted)) places.insert(places.begin(), {*wanted});
  const auto exposed = std::ranges::find_if(
      places, [](const net::ListenPlace& place) { return !is_loopback_host(place.address.host()); });
  if (exposed != places.end()) std::iter_swap(places.begin(), exposed);
  return {std::move(places)};
}

}  // namespace callgate::config
