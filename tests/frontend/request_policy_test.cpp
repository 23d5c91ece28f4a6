#include "callgate/frontend/request_policy.h"

#include <gtest/gtest.h>

#include "callgate/frontend/quota.h"

namespace callgate::frontend {
namespace {

int status_of(const std::optional<mcp::Error>& error) {
  return error ? error->status : 200;
}

net::HttpHead post(Headers headers) {
  return {.method = "POST", .target = "/mcp", .headers = std::move(headers)};
}

TEST(RequestPolicy, RefusesHeadersThatCouldBeReadTwoWays) {
  const auto status = [](Headers headers) {
    return status_of(RequestPolicy::check_ambiguity(post(std::move(headers))));
  };
  EXPECT_EQ(status({{"Host", "a"}, {"Accept", "x"}, {"Accept", "y"}}), 200);
  EXPECT_EQ(status({{"Host", "a"}, {"Mcp-Name", "read"}, {"mcp-name", "wipe"}}), 400);
  EXPECT_EQ(status({}), 400);
}

TEST(RequestPolicy, KeepsOutWebPagesAndReboundNames) {
  const RequestPolicy policy({.allowed_origins = {"https://app.example"}, .allowed_hosts = {"gate.example"}});
  const auto status = [&policy](const char* host, const char* origin) {
    return status_of(policy.check_origin(post({{"Host", host}, {"Origin", origin}})));
  };
  EXPECT_EQ(status("gate.example:443", "https://app.example"), 200);
  EXPECT_EQ(status("127.0.0.1:80", "http://localhost:3000"), 200);
  EXPECT_EQ(status("gate.example", "https://app.example.evil.example"), 403);
  EXPECT_EQ(status("gate.example", "null"), 403);
  EXPECT_EQ(status("evil.example", "https://app.example"), 403);
  EXPECT_EQ(policy.cors_fields(post({{"Origin", "http://localhost:3000"}})), "");
}

TEST(RequestPolicy, TakesOnlyPlainJsonInUtf8) {
  const auto status = [](Headers headers) {
    return status_of(RequestPolicy::check_media_type(post(std::move(headers))));
  };
  EXPECT_EQ(status({{"Content-Type", "Application/JSON; charset=UTF-8"}}), 200);
  EXPECT_EQ(status({{"Content-Type", "application/json; charset=utf-16"}}), 415);
  EXPECT_EQ(status({{"Content-Type", "text/plain"}}), 415);
  EXPECT_EQ(status({{"Content-Type", "application/json"}, {"Content-Encoding", "gzip"}}), 415);
}

TEST(RequestPolicy, PassesOnOnlyTheHeadersThatItKnows) {
  RequestPolicy policy({});
  const Headers all{{"Accept", "*/*"}, {"Authorization", "Bearer a"}, {"Cookie", "a=b"}, {"Tenant", "t"}};
  const Headers kept = policy.passable(all, {"tenant"}, false);
  EXPECT_TRUE(kept.find("Accept") && kept.find("Tenant"));
  EXPECT_FALSE(kept.find("Authorization") || kept.find("Cookie"));
  EXPECT_EQ(policy.passable(all, {}, true).find("Authorization"), "Bearer a");
}

TEST(RequestPolicy, BelievesOnlyTrustedProxiesAboutAnAddress) {
  const RequestPolicySettings settings{.trusted_proxies = {net::AddressRange::parse("10.0.0.0/8").value()}};
  const Headers hops{{"X-Forwarded-For", "192.0.2.1, 198.51.100.7:4711"}, {"X-Forwarded-For", "10.0.0.2"}};
  EXPECT_EQ(settings.address_behind("10.0.0.1", hops), "198.51.100.7");
  EXPECT_EQ(settings.address_behind("203.0.113.9", hops), "203.0.113.9");
}

TEST(Quota, BoundsEachCallerAndLetsItsFirstClaimThrough) {
  Quota quota;
  Quota::Claim first(quota);
  Quota::Claim second(quota);
  EXPECT_TRUE(first.claim_for("ann", 0));
  EXPECT_FALSE(second.claim_for("ann", 1));
  EXPECT_TRUE(second.claim_for("bob", 1));
  first.release();
  EXPECT_TRUE(second.claim_for("ann", 1));
}

}  // namespace
}  // namespace callgate::frontend
