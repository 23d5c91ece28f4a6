#include "callgate/net/address_range.h"

#include <gtest/gtest.h>

namespace callgate::net {
namespace {

TEST(AddressRange, HoldsItsRangeAndNoMore) {
  const auto contains = [](const char* range, const char* address) {
    return AddressRange::parse(range).value().contains(address);
  };
  EXPECT_TRUE(contains("10.0.0.0/9", "10.127.255.255"));
  EXPECT_FALSE(contains("10.0.0.0/9", "10.128.0.0"));
  EXPECT_TRUE(contains("127.0.0.1", "::ffff:127.0.0.1"));
  EXPECT_FALSE(contains("127.0.0.1", "127.0.0.2"));
  EXPECT_TRUE(contains("fd00::/8", "fdff::1"));
  EXPECT_FALSE(contains("0.0.0.0/0", "fd00::1"));
  EXPECT_FALSE(contains("0.0.0.0/0", "unknown"));
  for (const auto* wrong : {"", "10.0.0.0/33", "10.0.0/8", "::/129", "localhost", "10.0.0.0/"})
    EXPECT_FALSE(AddressRange::parse(wrong)) << wrong;
}

}  // namespace
}  // namespace callgate::net
