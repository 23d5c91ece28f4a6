#include <gtest/gtest.h>

#include "policy/generator.h"
#include "policy/naive.h"
#include "support/policy_run.h"

namespace callgate::policy {
namespace {

using testing::Generator;
using testing::PolicyRun;
using testing::naive::Json;

constexpr int kPolicies = 400;
constexpr int kCalls = 40;

TEST(Property, TheEvaluatorAgreesWithANaiveOne) {
  int admitted = 0;
  for (unsigned seed = 0; seed < kPolicies; ++seed) {
    Generator make(seed, true);
    const Json policy = make.policy();
    PolicyRun run(policy.dump());
    testing::naive::Evaluator naive(policy);
    for (int call = 0; call < kCalls; ++call) {
      const std::string tool = make.tool();
      const Json args = make.args();
      const bool passes = naive.admits(tool, args);
      ASSERT_EQ(!run.refusal(tool, args.dump()), passes)
          << "seed " << seed << ", call " << call << ": " << tool << args << "\n"
          << policy;
      admitted += passes ? 1 : 0;
    }
  }
  EXPECT_GT(admitted, kPolicies * kCalls / 10);
}

/// Rules join entries that exist, since a new entry would also list its tool.
TEST(Property, AddingADenyRuleNeverAdmitsACall) {
  int narrowed = 0;
  for (unsigned seed = 0; seed < kPolicies; ++seed) {
    Generator make(seed, false);
    Json policy = make.policy();
    PolicyRun before(policy.dump());
    for (Json& entry : policy["tools"]) {
      Json rule{{"action", "deny"}};
      if (!make.dice.one_in(4)) rule[make.dice.pick({"when", "conditions"})] = make.conditions();
      Json& rules = entry["rules"];
      if (make.dice.one_in(2))
        rules.insert(rules.begin() + static_cast<int>(make.dice.below(rules.size() + 1)), rule);
    }
    PolicyRun after(policy.dump());
    for (int call = 0; call < kCalls; ++call) {
      const std::string tool = make.tool();
      const std::string args = make.args().dump();
      ASSERT_LE(after.passed(1, tool, args), before.passed(1, tool, args))
          << "seed " << seed << ": " << tool << args << "\n"
          << policy;
      narrowed += before.passed(1, tool, args) - after.passed(1, tool, args);
    }
  }
  EXPECT_GT(narrowed, kPolicies);
}

}  // namespace
}  // namespace callgate::policy
