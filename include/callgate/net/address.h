#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace callgate::net {

/// An IP address and a port.
class Address {
 public:
  Address() = default;
  Address(std::string host, std::uint16_t port) : host_(std::move(host)), port_(port) {}

  /// It is numeric. An IPv4 peer of an IPv6 listener is shown as IPv4.
  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] bool is_ipv4() const { return host_.find(':') == std::string::npos; }

 private:
  std::string host_;
  std::uint16_t port_ = 0;
};

struct Resolution {
  std::vector<Address> addresses;
  std::string error;  ///< set if there are none
};

/// Blocks, unless `host` is numeric.
Resolution resolve(const std::string& host, std::uint16_t port);

}  // namespace callgate::net
