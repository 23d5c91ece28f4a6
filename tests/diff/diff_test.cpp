#include "callgate/diff/diff.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "support/policy_run.h"

namespace callgate::diff {
namespace {

Diff diff_of(const std::string& before, const std::string& after) {
  return Diff::of(testing::PolicyRun(before).policy(), testing::PolicyRun(after).policy());
}

std::string tool(const std::string& rules) {
  return "tools: {t: {" + rules + "}}";
}

std::string requiring(const std::string& test) {
  return tool("conditions: [{path: args.a, " + test + "}]");
}

const std::string kSpend = "budgets: {spend: {window: day, max: 5}, other: {window: day, max: 5}}\n";

TEST(Diff, FindsEachKindOfWideningAndCallsItsReverseSafe) {
  const std::vector<std::pair<std::string, std::string>> strict_and_loose{
      {"tools: {a: {}}", "tools: {a: {}, b: {}}"},
      {"tools: {get_a: {}}", "tools: {'get_*': {}}"},
      {"default: deny", "default: allow"},
      {"tools: {'list_user*': {}}", "tools: {'list_*': {}}"},
      {requiring("op: path_in, value: ['/a/*.md']"), requiring("op: path_in, value: ['/a/*']")},
      {tool("rate_limit: {max: 5, window: 10m}"), tool("rate_limit: {max: 6, window: 10m}")},
      {"{default: allow, hide: ['drop_*']}", "{default: allow, hide: ['drop_t*']}"},
      {tool("action: deny"), tool("")},
      {tool("roles: [lead]"), tool("roles: [lead, ops]")},
      {requiring("op: lt, value: 100"), requiring("op: lte, value: 100")},
      {requiring("op: in, value: [x]"), requiring("op: in, value: [x, y]")},
      {requiring("op: regex, value: '^ls$'"), requiring("op: regex, value: '^ls'")},
      {requiring("op: path_in, value: ['/a/b/**']"), requiring("op: path_in, value: ['/a/**']")},
      {requiring("op: path_not_in, value: secrets"), tool("")},
      {requiring("op: host_in, value: [a.example.com]"), requiring("op: host_in, value: ['*.example.com']")},
      {requiring("op: max_length, value: 5"), requiring("op: max_length, value: 6")},
      {requiring("op: sql_read_only"), requiring("op: sql_read_only, value: [mine]")},
      {requiring("op: not_contains_secret"), tool("")},
      {requiring("op: not_from_untrusted"), tool("")},
      {tool("conditions: [{path: time.hour, op: lt, value: 17}]"),
       tool("conditions: [{path: time.hour, op: lt, value: 18}]")},
      {tool("rate_limit: 5/hour"), tool("rate_limit: 6/hour")},
      {tool("rate_limit: 5/day"), tool("rate_limit: 5/hour")},
      {tool("rate_limit: 5/day"), tool("rate_limit: 5/day, scope: grant")},
      {kSpend + "tools: {a: {charge: [{budget: spend}]}, b: {charge: [{budget: spend}]}}",
       kSpend + "tools: {a: {rate_limit: 5/day}, b: {rate_limit: 5/day}}"},
      {kSpend + "tools: {'a*': {charge: [{budget: spend}]}, '*': {charge: [{budget: spend}]}}",
       kSpend + "tools: {'a*': {}, '*': {charge: [{budget: spend}]}}"},
      {tool("action: require_approval"), tool("")},
      {tool("action: require_approval, approvers: [finance]"), tool("action: require_approval")},
      {tool("action: deny"), tool("action: require_approval")},
      {tool("marks: [private]"), tool("")},
      {tool("redact: [secrets]"), tool("")},
      {tool("results: untrusted"), tool("")},
      {"resources: {allow: ['file:///a/*']}", "resources: {allow: ['file:///*']}"},
      {"prompts: {allow: ['*'], deny: [inner]}", "prompts: {allow: ['*']}"},
      {"{default: allow, methods: {deny: [sampling/createMessage]}}", "default: allow"},
      {tool(""), "mode: shadow\n" + tool("")}};
  for (const auto& [strict, loose] : strict_and_loose) {
    const Diff widened = diff_of(strict, loose);
    EXPECT_FALSE(widened.wider.empty()) << strict << "\n" << loose << "\n" << widened.to_json();
    const Diff narrowed = diff_of(loose, strict);
    EXPECT_TRUE(narrowed.is_safe() && !narrowed.narrower.empty()) << loose << "\n"
                                                                  << strict << "\n"
                                                                  << narrowed.to_json();
  }
}

TEST(Diff, SeesThroughSpelling) {
  const std::vector<std::pair<std::string, std::string>> alike{
      {requiring("op: eq, value: x"), requiring("op: in, value: [x]")},
      {requiring("op: lte, value: 5"), tool("deny_if: [{conditions: [{path: args.a, op: gt, value: 5}]}]")},
      {tool("rate_limit: 5/day"), tool("limits: [{counter: calls, window: day, max: 5}]")},
      {"{hide: [a], tools: {a: {}, b: {}}}", "tools: {b: {}}"},
      {tool("roles: [a, b]"), tool("roles: [b, a]")}};
  for (const auto& [one, other] : alike) {
    const Diff diff = diff_of(one, other);
    EXPECT_TRUE(diff.is_safe() && diff.narrower.empty()) << one << "\n" << other << "\n" << diff.to_json();
  }
}

TEST(Diff, DoesNotTakeWindowsThatOpenApartForOne) {
  const std::string ten = "rate_limit: {max: 10, window: 10m}";
  EXPECT_FALSE(diff_of(tool(ten), tool("rate_limit: {max: 5, window: 5m}")).is_safe());
  EXPECT_TRUE(diff_of(tool(ten), tool("rate_limit: {max: 3, window: 5m}")).is_safe());
  EXPECT_FALSE(diff_of(tool("when: {args.a: x}, " + ten), tool(ten)).is_safe());
  EXPECT_FALSE(diff_of(tool("rate_limit: {max: 10, window: 30d}"), tool("rate_limit: 5/month")).is_safe());
}

TEST(Diff, SeesAServerLeaveASharedBudget) {
  const testing::Files files{{"all/money.yaml", kSpend}, {"own/money.yaml", kSpend}};
  const auto including = [&files](const std::string& folder) {
    return testing::load_text("include: [" + folder + "/money.yaml]\n" + tool("charge: [{budget: spend}]"),
                              files)
        .policy;
  };
  EXPECT_TRUE(Diff::of(*including("all"), *including("all")).is_safe());
  EXPECT_FALSE(Diff::of(*including("all"), *including("own")).is_safe());
}

TEST(Diff, SaysWhenItCannotTell) {
  const Diff diff =
      diff_of(requiring("op: regex, value: '^(ab)*a$'"), requiring("op: regex, value: '^a(ba)*$'"));
  EXPECT_TRUE(diff.wider.empty());
  EXPECT_EQ(diff.unknown.size(), 1U);
}

TEST(Diff, ShowsTheCallsThatComeBeforeALimitIsPassed) {
  const auto example =
      diff_of(tool("rate_limit: 5/hour"), tool("rate_limit: 9/hour")).to_json()["wider"][0]["example"];
  EXPECT_EQ(example["earlier"][0]["times"], 5);
  EXPECT_EQ(example["old"], "limit_exceeded");
}

}  // namespace
}  // namespace callgate::diff
