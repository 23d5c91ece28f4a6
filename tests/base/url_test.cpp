#include "callgate/base/url.h"

#include <gtest/gtest.h>

namespace callgate {
namespace {

TEST(Url, ResolvesAndComparesOrigins) {
  const Url url = Url::parse("HTTPS://me:p%40ss@Example.com:443/a/mcp?x=1").value_or(Url{});
  EXPECT_EQ(url.origin(), "https://example.com");
  EXPECT_EQ(url.password, "p@ss");
  EXPECT_EQ(url.basic_credential(), "Basic bWU6cEBzcw==");
  EXPECT_EQ(url.resolve("../b/").value_or(Url{}).target, "/b/");
  EXPECT_FALSE(url.resolve("//example.com:444/").value_or(url).same_origin(url));
  EXPECT_EQ(Url::parse("http://[::1]:80").value_or(Url{}).authority(), "[::1]");
  EXPECT_FALSE(Url::parse("http://a:70000/"));
}

TEST(Url, KnowsLoopback) {
  for (const auto* host : {"localhost", "127.9.9.9", "::1"}) EXPECT_TRUE(is_loopback_host(host)) << host;
  for (const auto* host : {"127.0.0.1.example.com", "0.0.0.0", "::", ""})
    EXPECT_FALSE(is_loopback_host(host)) << host;
}

}  // namespace
}  // namespace callgate
