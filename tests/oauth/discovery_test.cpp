#include "callgate/oauth/discovery.h"

#include <gtest/gtest.h>

namespace callgate::oauth {
namespace {

TEST(Challenge, GivesTheParametersOfItsBearerPartAlone) {
  const auto* header =
      R"(Basic realm="x", scope="no", Bearer error="a, scope=\"no\"", Scope="read write", resource_metadata="https://a/b")";
  EXPECT_EQ(challenge_parameter(header, "scope"), "read write");
  EXPECT_EQ(challenge_parameter(header, "resource_metadata"), "https://a/b");
  EXPECT_EQ(challenge_parameter(header, "realm"), "");
}

}  // namespace
}  // namespace callgate::oauth
