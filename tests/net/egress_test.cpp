#include "callgate/net/egress.h"

#include <gtest/gtest.h>

namespace callgate::net {
namespace {

bool exempts(const char* list, const char* url) {
  return is_exempt(Url::parse(url).value(), list);
}

TEST(NoProxy, NamesWholeLabelsRangesAndPorts) {
  for (const auto* list : {"*", "example.com", ".example.com", "*.example.com", "a.org, EXAMPLE.com.",
                           "a.org example.com", "mcp.example.com:443"})
    EXPECT_TRUE(exempts(list, "https://mcp.example.com/")) << list;
  for (const auto* list :
       {"", ",", ".", "ample.com", "example", "a.mcp.example.com", "example.com:8443", "10.0.0.0/8"})
    EXPECT_FALSE(exempts(list, "https://mcp.example.com/")) << list;
  EXPECT_TRUE(exempts("10.0.0.0/8", "http://10.1.2.3/"));
  EXPECT_FALSE(exempts("2.3", "http://10.1.2.3/"));
  for (const auto* list : {"fd00::1", "[fd00::1]", "fd00::/8"})
    EXPECT_TRUE(exempts(list, "http://[fd00::1]/")) << list;
}

TEST(ForwardProxy, IsReadAsCurlDoes) {
  EXPECT_EQ(parse_proxy("gate", "").origin(), "http://gate:1080");
  EXPECT_EQ(parse_proxy("https://gate/", "").port(), 443);
  EXPECT_EQ(parse_proxy("ann:a%40b@gate:3128", "").password, "a@b");
  for (const auto* wrong : {"socks5://gate:1080", "http://ann:a/b@gate:3128", "http://gate:port"})
    EXPECT_THROW(parse_proxy(wrong, ""), std::runtime_error) << wrong;
}

}  // namespace
}  // namespace callgate::net
