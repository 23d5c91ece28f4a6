#include <gtest/gtest.h>

#include "callgate/policy/pattern.h"
#include "support/policy_run.h"

namespace callgate::policy {
namespace {

std::string outcome(std::string_view policy, const std::string& tool) {
  return testing::PolicyRun(policy).code(tool);
}

TEST(Pattern, HasOneWildcard) {
  EXPECT_TRUE(matches("a*b*c", "a/b/bc"));
  EXPECT_TRUE(matches("*", ""));
  EXPECT_FALSE(matches("ab*ba", "aba"));
  EXPECT_FALSE(matches("a?[c]", "abc"));
}

TEST(Listing, DeniesByDefaultAndTheWildcardListsNothing) {
  const auto* policy = "tools: {a: , 'get_*': {}, '*': {}}";
  EXPECT_EQ(outcome(policy, "a"), "allowed");
  EXPECT_EQ(outcome(policy, "get_x"), "allowed");
  EXPECT_EQ(outcome(policy, "b"), "not_listed");
  EXPECT_EQ(outcome(policy, "*"), "not_listed");
}

TEST(Listing, HidingWins) {
  EXPECT_EQ(outcome("{hide: ['*_secret'], tools: {get_secret: {}}}", "get_secret"), "hidden");
  EXPECT_EQ(outcome("{default: allow, hide: '*'}", "a"), "hidden");
  EXPECT_EQ(outcome("tools: {a: {hide: true}}", "a"), "hidden");
}

TEST(Listing, NoOtherSpellingEscapesARule) {
  const auto* policy =
      "{default: allow, hide: [wipe], tools: {'drop_*': {action: deny}, task: {action: deny}, Task: {}}}";
  for (const auto* tool : {"Wipe", "wipe\u00A0", "DROP_x", " drop_x", "tas\u212A"}) {
    EXPECT_EQ(outcome(policy, tool), "not_listed") << tool;
  }
  EXPECT_EQ(outcome(policy, "drop_X"), "denied");
  EXPECT_EQ(outcome(policy, "Task"), "allowed");
}

TEST(Listing, RolesHideFromThoseWhoHaveNone) {
  testing::PolicyRun run("{default: allow, tools: {'pay_*': {roles: [finance, admin]}}}");
  EXPECT_EQ(run.code("pay_out"), "hidden");
  EXPECT_FALSE(is_visible(run.policy(), "pay_out", {}));
  run.call.caller.roles = {"intern", "admin"};
  EXPECT_EQ(run.code("pay_out"), "allowed");
}

TEST(Listing, TheHashChangesOnlyWithWhatIsListed) {
  const auto hash = [](std::string_view policy) { return testing::PolicyRun(policy).policy().listing_hash; };
  EXPECT_EQ(hash("tools: {a: , b: }"), hash("tools: {b: {rate_limit: 1/day}, a: {action: deny}, '*': }"));
  for (const auto* other : {"tools: {a: }", "{hide: a, tools: {a: , b: }}", "tools: {a: {roles: x}, b: }"}) {
    EXPECT_NE(hash("tools: {a: , b: }"), hash(other)) << other;
  }
}

}  // namespace
}  // namespace callgate::policy
