#include <gtest/gtest.h>

#include "support/policy_run.h"

namespace callgate::policy {
namespace {

using testing::PolicyRun;

TEST(Budgets, AreSharedByToolsAndAddUpWithinACall) {
  PolicyRun run(R"(
include: [money.yaml]
tools:
  refund: {charge: [{budget: spend, increment_from: args.amount}]}
  payout: {charge: [{budget: spend, increment_from: args.amount}, {budget: spend, increment: 5}]}
)",
                {{"money.yaml", "budgets: {spend: {window: month, max: 500}}"}});
  EXPECT_EQ(run.code("refund", R"({"amount": 300})"), "allowed");
  EXPECT_EQ(run.code("payout", R"({"amount": 196})"), "limit_exceeded");
  EXPECT_NE(run.code("payout", R"({"amount": -1})"), "allowed");
  EXPECT_EQ(run.code("payout", R"({"amount": 195})"), "allowed");
  EXPECT_EQ(run.code("refund", R"({"amount": 0.01})"), "limit_exceeded");
}

TEST(Budgets, MustBeDefined) {
  const auto loaded = testing::load_text(
      "{budgets: {spend: {window: day, max: 1}}, tools: {a: {charge: [{budget: spent}]}}}");
  EXPECT_FALSE(loaded.policy);
  EXPECT_NE(loaded.diagnostics.back().message.find("spend"), std::string::npos);
}

TEST(Windows, OfAWeekAndAMonthFollowTheLocalCalendar) {
  PolicyRun run(
      "{timezone: Europe/Berlin, tools: {weekly: {rate_limit: 1/week}, monthly: {rate_limit: 1/month}}}");
  const auto passes_at = [&run](const char* tool, const char* time) {
    run.call.time = testing::at(time);
    return run.passed(2, tool);
  };
  EXPECT_EQ(passes_at("monthly", "2028-01-31 23:00"), 1);
  EXPECT_EQ(passes_at("monthly", "2028-02-29 22:59"), 0);
  EXPECT_EQ(passes_at("monthly", "2028-02-29 23:00"), 1);
  // The clocks go forward on Sunday, 26 March.
  EXPECT_EQ(passes_at("weekly", "2028-03-19 23:00"), 1);
  EXPECT_EQ(passes_at("weekly", "2028-03-26 21:59"), 0);
  EXPECT_EQ(passes_at("weekly", "2028-03-26 22:00"), 1);
  EXPECT_EQ(passes_at("monthly", "2028-03-31 21:59"), 0);
  EXPECT_EQ(passes_at("monthly", "2028-03-31 22:00"), 1);
}

}  // namespace
}  // namespace callgate::policy
