#include "callgate/net/address_range.h"

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v6.hpp>

#include "asio.h"
#include "callgate/base/text.h"

namespace callgate::net {
namespace {

std::optional<asio::ip::address_v6> as_ipv6(std::string_view text) {
  ErrorCode error;
  const auto address = asio::ip::make_address(text, error);
  if (error) return std::nullopt;
  return address.is_v6() ? address.to_v6() : asio::ip::make_address_v6(asio::ip::v4_mapped, address.to_v4());
}

}  // namespace

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  const auto slash = text.find('/');
  const std::size_t width = text::contains(text, ":") ? 128 : 32;
  const auto address = as_ipv6(text.substr(0, slash));
  const auto bits = slash == std::string_view::npos ? width : text::parse_unsigned(text.substr(slash + 1));
  if (!address || !bits || *bits > width) return std::nullopt;
  AddressRange range;
  range.bits_ = static_cast<unsigned short>(*bits + (128 - width));
  range.prefix_ = asio::ip::network_v6(*address, range.bits_).network().to_bytes();
  return range;
}

bool AddressRange::contains(std::string_view address) const {
  const auto parsed = as_ipv6(address);
  return parsed && asio::ip::network_v6(*parsed, bits_).network().to_bytes() == prefix_;
}

}  // namespace callgate::net
