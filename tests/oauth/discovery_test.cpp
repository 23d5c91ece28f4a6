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

TEST(Issuers, AreTheSameOnlyButForAnOriginsSlash) {
  EXPECT_TRUE(is_same_issuer("https://a.example/", "https://a.example"));
  EXPECT_FALSE(is_same_issuer("https://a.example/one/", "https://a.example/one"));
  EXPECT_FALSE(is_same_issuer("https://a.example/x", "https://a.example"));
}

TEST(Scopes, ThatAShellWouldReadAreLeftOut) {
  EXPECT_EQ(plain_scopes("a:b $(id) a:b --issuer x;y api://c/d.e"),
            (std::vector<std::string>{"a:b", "api://c/d.e"}));
}

}  // namespace
}  // namespace callgate::oauth
