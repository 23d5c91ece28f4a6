#include <gtest/gtest.h>

#include "support/policy_run.h"

namespace callgate::policy {
namespace {

using namespace std::chrono_literals;
using testing::PolicyRun;

std::string told(PolicyRun& run, const std::string& tool, std::string_view args = "{}") {
  const auto refusal = run.refusal(tool, args);
  return refusal ? std::string(to_string(refusal->code)) + " " + refusal->rule + ": " + refusal->message
                 : "allowed";
}

TEST(Decide, TellsTheAgentWhatWasExpected) {
  PolicyRun run(R"(tools:
    pay: {require: [{conditions: [{path: args.amount, op: lte, value: 500}]}]}
    push: {rules: [{}, {action: deny, conditions: [{path: args.force, op: eq, value: true}]}]}
    search: {rate_limit: {max: 1, window: 60}})");
  EXPECT_EQ(
      told(run, "pay", R"({"amount":"5"})"),
      "condition_failed tools.pay.require[0]: args.amount must be at most 500, but it has another type.");
  EXPECT_EQ(told(run, "push", R"({"force":true})"),
            R"(denied tools.push.rules[1]: The policy denies "push" when args.force is true.)");
  run.passed(1, "search");
  run.call.time += 18s;
  EXPECT_EQ(told(run, "search"),
            "limit_exceeded tools.search: search is limited to 1 call in 60 s. Retry in 42 s.");
}

TEST(Decide, AnAllowlistIsItsEntrysOwn) {
  PolicyRun run(R"(tools:
    sql: {rules: [{action: allow, when: {args.q: ^select}}, {action: allow, when: {args.q: ^explain}}, {action: deny, on_deny: Queries only}]}
    "s*": {rules: [{action: allow, when: {args.q: ';$'}}]}
    early: {rules: [{action: allow, when: {args.q: a}}, {action: deny}, {rate_limit: 5/day}]})");
  EXPECT_EQ(told(run, "sql", R"({"q":"explain;"})"), "allowed");
  EXPECT_EQ(told(run, "sql", R"({"q":"drop;"})"), "condition_failed tools.sql.rules[2]: Queries only");
  EXPECT_EQ(told(run, "sql", R"({"q":"select"})"),
            "condition_failed tools.s*.rules[0]: args.q must match ;$.");
  EXPECT_EQ(run.code("sql", R"({"q":["select;"]})"), "condition_failed");
  EXPECT_EQ(run.code("early", R"({"q":"a"})"), "denied");
}

TEST(Decide, ARuleThatAdmitsACallAppliesToIt) {
  PolicyRun run("tools: {mail: {action: allow, when: {'args.to[*]': '@corp$'}, rate_limit: 1/day}}");
  EXPECT_EQ(run.passed(3, "mail", R"({"to":[]})"), 1);
}

TEST(Decide, TwoFilesAreNotTakenForOneBehindALink) {
  PolicyRun run("{default: allow, include: [base.yaml, link/../base.yaml]}",
                {{"base.yaml", "default: allow"}, {"link/../base.yaml", "{default: allow, hide: wipe}"}});
  EXPECT_EQ(run.code("wipe"), "hidden");
}

TEST(Decide, AnApprovalRuleWaitsOnlyWhereItApplies) {
  PolicyRun run("tools: {pay: {action: require_approval, when: [{path: args.n, op: gt, value: 5}]}}");
  EXPECT_EQ(run.code("pay", R"({"n":5})"), "allowed");
  EXPECT_EQ(run.code("pay", R"({"n":6})"), "approval_pending");
}

TEST(Decide, AnIncludedFileOnlyNarrowsAndHasItsOwnCounters) {
  PolicyRun run(
      "{include: [base/a.yaml], tools: {a: {limits: [{counter: c, window: day, max: 9, increment: 3}]}, b: , "
      "c: }}",
      {{"base/a.yaml",
        "{include: b.yaml, tools: {a: {limits: [{counter: c, window: day, max: 2}]}, b: , d: }}"},
       {"base/b.yaml", "{default: allow, hide: b}"}});
  EXPECT_EQ(run.passed(4, "a"), 2);
  EXPECT_EQ(run.code("b"), "hidden");
  EXPECT_EQ(run.code("c"), "not_listed");
  EXPECT_EQ(run.code("d"), "not_listed");
}

TEST(Limits, CalendarWindowsFollowTheZoneAndOthersTheFirstCall) {
  PolicyRun run(
      "{timezone: Asia/Tokyo, tools: {daily: {rate_limit: 1/day}, rolling: {rate_limit: {max: 1, window: "
      "1d}}}}");
  run.call.time = testing::at("2026-01-05T14:59:30Z");
  EXPECT_EQ(run.passed(2, "daily") + run.passed(2, "rolling"), 2);
  EXPECT_EQ(run.refusal("daily")->retry_after, 30s);
  run.call.time += 30s;
  EXPECT_EQ(run.passed(2, "daily"), 1);
  EXPECT_EQ(run.refusal("rolling")->retry_after, 24h - 30s);
}

TEST(Limits, HaveThreeScopes) {
  PolicyRun run(
      "tools: {all: {rate_limit: 1/day}, each: {rate_limit: 1/day, scope: grant}, own: {rate_limit: {max: 1, "
      "window: 5m, scope: session}}}");
  const auto passed = [&run] {
    return (run.passed(2, "all") * 100) + (run.passed(2, "each") * 10) + run.passed(2, "own");
  };
  EXPECT_EQ(passed(), 111);
  run.call.session = "2";
  EXPECT_EQ(passed(), 1);
  run.call.call_as("other");
  EXPECT_EQ(passed(), 11);
}

TEST(Limits, SumAnArgumentExactly) {
  PolicyRun run(R"(tools:
    pay.out: {conditions: [{path: state.pay.out.spent, op: lt, value: 0.4}], state: {counter: spent, window: day, increment_from: args.n}}
    cart: {limits: [{counter: c, window: hour, max: "10", increment_from: "args.items[*].n"}]})");
  for (const auto* bad : {"{}", R"({"n":-1})", R"({"n":"0.1"})", R"({"n":0,"N":9})", R"({"n":1e999})"})
    EXPECT_EQ(run.code("pay.out", bad), "condition_failed") << bad;
  EXPECT_EQ(run.refusal("pay.out", R"({"n":1e300})")->retry_after, std::nullopt);
  EXPECT_EQ(run.passed(5, "pay.out", R"({"n":0.1})"), 3);
  EXPECT_EQ(run.passed(1, "pay.out", R"({"n":0.099998})"), 1);
  EXPECT_EQ(run.passed(2, "pay.out", R"({"n":1e-9})"), 1);
  EXPECT_EQ(run.code("cart", R"({"items":[]})"), "condition_failed");
  EXPECT_EQ(run.passed(3, "cart", R"({"items":[{"n":2},{"n":3}]})"), 2);
}

TEST(Limits, WithOneIdentityAreChargedOnce) {
  PolicyRun run(R"(tools:
    "get_*": {rules: [{rate_limit: 5/day}, {rate_limit: 3/day, name: tight}]}
    put: {rules: [{when: {args.k: a}, rate_limit: 1/day}, {when: {args.k: b}, rate_limit: 2/day}]})");
  EXPECT_EQ(run.passed(2, "get_a") + run.passed(2, "get_b"), 3);
  EXPECT_EQ(run.refusal("get_c")->rule, "tight");
  EXPECT_EQ(run.passed(3, "put", R"({"k":"a"})"), 1);
  EXPECT_EQ(run.passed(3, "put", R"({"k":"b"})"), 2);
}

TEST(Limits, KeepTheirIdentityThroughEdits) {
  const auto identity = [](std::string_view text) {
    return PolicyRun(text).policy().files.front().counters.back().identity;
  };
  const auto first = identity("tools: {a: {name: x, rate_limit: 1/day, when: {args.k: a, args.j: b}}}");
  EXPECT_EQ(
      first,
      identity(
          R"(tools: {a: {rules: [{rate_limit: 1/hour}, {rate_limit: 9 / Day, when: [{path: 'args["j"]', op: regex, value: b}, {path: args.k, op: regex, value: a}]}]}})"));
  // Stored counters hang on this text.
  EXPECT_EQ(identity("all_tools: {rate_limit: {max: 1, window: 1.5m}}"), R"("","*","","","90s","grant")");
}

TEST(Limits, OtherRulesReadTheirPresentValue) {
  PolicyRun run(R"(tools:
    read: {state: {counter: reads, window: day}}
    send: {rules: [{action: deny, when: [{path: state.read.reads, op: gte, value: 2}]}]}
    wrap_up: {conditions: [{path: state._global.calls, op: gt, value: 3}]}
    "*": {state: {counter: calls, window: day}})");
  EXPECT_EQ(run.code("wrap_up"), "condition_failed");
  EXPECT_EQ(run.passed(1, "read") + run.passed(1, "send") + run.passed(1, "read"), 3);
  EXPECT_EQ(run.code("send"), "denied");
  EXPECT_EQ(run.code("wrap_up"), "condition_failed");
  run.passed(1, "read");
  EXPECT_EQ(run.code("wrap_up"), "allowed");
}

}  // namespace
}  // namespace callgate::policy
