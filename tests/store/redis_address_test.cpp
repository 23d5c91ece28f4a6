#include <gtest/gtest.h>

#include "callgate/store/store.h"

namespace callgate::store {
namespace {

TEST(RedisAddress, HasSeveralHostsAndAPrimary) {
  const auto address =
      RedisAddress::parse("rediss+sentinel://gate:a%2Fb@one,[::1]:5000/main/3?replicas=2").value();
  ASSERT_EQ(address.hosts.size(), 2);
  EXPECT_EQ(std::tuple(address.hosts[0].port, address.hosts[1].host, address.hosts[1].port),
            std::tuple(26379, "::1", 5000));
  EXPECT_EQ(std::tuple(address.primary, address.database, address.replicas), std::tuple("main", 3, 2));
  EXPECT_EQ(std::tuple(address.login.user, address.sentinel_login.password), std::tuple("gate", "a/b"));
  EXPECT_TRUE(address.wants_tls());
  for (const auto* wrong :
       {"one:6379", "http://one", "redis://one,", "redis://one/main", "redis+sentinel://one",
        "redis://one?replica=1", "redis://one?replicas=all", "redis://:a/b@one"})
    EXPECT_FALSE(RedisAddress::parse(wrong)) << wrong;
}

}  // namespace
}  // namespace callgate::store
