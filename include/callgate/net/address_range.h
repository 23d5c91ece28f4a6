#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace callgate::net {

/// A range of IP addresses: `10.0.0.0/8`, `fd00::/8`, or one address.
class AddressRange {
 public:
  static std::optional<AddressRange> parse(std::string_view text);
  [[nodiscard]] bool contains(std::string_view address) const;

 private:
  /// IPv4 is mapped into IPv6.
  std::array<unsigned char, 16> prefix_{};
  unsigned short bits_ = 0;
};

}  // namespace callgate::net
