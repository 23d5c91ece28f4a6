#include "callgate/policy/amend.h"

#include <gtest/gtest.h>

#include <array>
#include <string>

#include "callgate/base/text.h"
#include "callgate/policy/treatment.h"
#include "support/dice.h"

namespace callgate::policy {
namespace {

using Change = Amendment::Kind;

std::string amended(const std::string& text, Change kind, const std::string& tool = "t") {
  try {
    return amend({text, load("p.yaml", text).policy}, {tool, kind, "5/hour"}).text;
  } catch (const std::runtime_error& error) {
    return std::string("error: ") + error.what();
  }
}

TEST(Amend, ListsAToolInTheFilesOwnStyle) {
  EXPECT_EQ(amended("default: deny # ours\n", Change::allow), "default: deny # ours\ntools:\n  t: {}\n");
  EXPECT_EQ(amended("tools: # none yet\ndefault: deny", Change::allow),
            "tools: # none yet\n  t: {}\ndefault: deny");
  EXPECT_EQ(amended("tools:\n    a: # first\n\n# hidden\nhide: [x]\n", Change::approve),
            "tools:\n    a: # first\n    t: {action: require_approval}\n\n# hidden\nhide: [x]\n");
  EXPECT_EQ(amended("tools: {a: {}}", Change::limit), "tools: {a: {}, t: {rate_limit: 5/hour}}");
  EXPECT_EQ(amended("{\n  \"tools\": {\n    \"a\": {}\n  }\n}", Change::deny),
            "{\n  \"tools\": {\n    \"a\": {},\n    \"t\": {\"action\": \"deny\"}\n  }\n}");
}

TEST(Amend, QuotesANameThatYamlWouldActOn) {
  EXPECT_EQ(amended("tools:\n  a:\n", Change::allow, "x: {}\ndefault"),
            "tools:\n  a:\n  \"x: {}\\ndefault\": {}\n");
  EXPECT_EQ(amended("tools:\n  a:\n", Change::allow, "<<"), "tools:\n  a:\n  \"<<\": {}\n");
  EXPECT_TRUE(amended("tools:\n  a:\n", Change::allow, "*").starts_with("error: a policy cannot name"));
}

TEST(Amend, LiftsWhatStandsInTheWayAndKeepsItsComments) {
  EXPECT_EQ(amended("hide:\n- a\n- t # risky\ndefault: allow\n", Change::allow),
            "hide:\n- a\n# risky\ndefault: allow\n");
  EXPECT_EQ(amended("hide: [a, t]\ndefault: allow", Change::allow), "hide: [a]\ndefault: allow");
  EXPECT_EQ(amended("tools:\n  t: {action: deny, reason: \"No, # never\"} # why\n", Change::approve),
            "tools:\n  t: {action: require_approval} # why\n");
  EXPECT_EQ(amended("tools:\n  t:\n    rules:\n      - name: no\n        action: deny # why\n      - "
                    "rate_limit: 1/day\n",
                    Change::limit),
            "tools:\n  t:\n    rules:\n      # why\n      - rate_limit: 5/hour\n");
}

TEST(Amend, LeavesAnAllowlistItsLastRule) {
  const std::string list = "    - {action: allow, when: {args.a: x}}\n    - {action: deny}\n";
  const std::string policy = "tools:\n  t:\n    rules:\n" + list;
  EXPECT_EQ(amended(policy, Change::allow), policy);
  EXPECT_EQ(amended(policy, Change::approve), policy + "    action: require_approval\n");
}

TEST(Amend, WritesOutWhatAnAliasShares) {
  EXPECT_EQ(amended("tools:\n  u: &a {roles: &r ['1'], scope: grant, rate_limit: 1/day}\n  t: *a # same\n",
                    Change::limit),
            "tools:\n  u: &a {roles: &r ['1'], scope: grant, rate_limit: 1/day}\n  t: {roles: *r, scope: "
            "grant, rate_limit: 5/hour} # same\n");
  EXPECT_EQ(amended("tools:\n  t: &a\n    roles: ['1']\n  u: *a\n  v: *a\n", Change::deny),
            "tools:\n  t:\n    roles: ['1']\n    action: deny\n  u: &a {roles: [\"1\"]}\n  v: *a\n");
}

TEST(Amend, TakesNoComfortFromAnIncludedFileInShadowMode) {
  const auto trial = [](const std::string& /*path*/) { return "mode: shadow\ntools: {t: {action: deny}}"; };
  const std::string text = "include: [trial.yaml]\ntools: {t: {}}";
  EXPECT_EQ(amend({text, load("p.yaml", text, {trial}).policy}, {"t", Change::deny}, {trial}).text,
            "include: [trial.yaml]\ntools: {t: {action: deny}}");
}

TEST(Amend, BoundsItsWork) {
  std::string rules = "tools:\n  t:\n    rules:\n";
  for (int i = 0; i < 100; ++i) rules += "    - {action: deny}\n";
  EXPECT_TRUE(text::contains(amended(rules, Change::allow), "too many of its lines"));
}

TEST(Amend, RefusesWhatWouldReachOtherTools) {
  EXPECT_TRUE(text::contains(amended("hide: ['t*']", Change::allow), "governed by hide at p.yaml:1"));
  EXPECT_TRUE(
      text::contains(amended("tools:\n  t: &a {roles: [x]}\n  u: {<<: *a}\n", Change::deny), "alias"));
}

TEST(Amend, AnySeriesOfChangesHasItsEffectOnOneToolAndLosesNoComment) {
  const std::array<std::string, 3> starts{
      "# c1\ndefault: deny\nhide: [a] # c2\ntools:\n  b: # c3\n    # c4\n    conditions: [{path: args.x, op: "
      "exists, value: true}]\n"
      "  c:\n    rules:\n    - name: it's\n      action: deny # c5\n    - {action: allow, when: {args.a: 'x "
      "# y'}}\n  \"*\": {rate_limit: 9/day}\n",
      "default: allow # c1\ntools: {\n  a: {hide: true}, # c2\n  b: {Action: Require_Approval, approvers: "
      "[x], rate_limit: 1/day}, # c3\n"
      "  c: {deny_if: [{conditions: []}]} # c4\n}\n# c5",
      "{\n \"default\": \"deny\",\n \"hide\": [\n  \"a\",\n  \"d\"\n ],\n \"tools\": {\n  \"b\": {\n   "
      "\"action\": \"deny\",\n   \"reason\": \"é\"\n  },\n  \"c\": null\n }\n}"};
  const std::array<std::string, 4> tools{"a", "b", "c", "d"};

  testing::Dice dice(7);
  for (std::size_t round = 0; round < 60; ++round) {
    const std::string& start = starts.at(round % starts.size());
    Revision before{start, load("p.yaml", start).policy};
    for (int step = 0; step < 8; ++step) {
      const std::string& tool = tools.at(dice.below(tools.size()));
      const auto kind = static_cast<Change>(dice.below(Amendment::kKinds.size()));
      SCOPED_TRACE(tool + " " + std::to_string(static_cast<int>(kind)) + "\n" + before.text);
      const Revision after = amend(before, {tool, kind, "5/hour"});
      const std::string& next = after.text;
      const Treatment now = Treatment::of(*after.policy, tool);
      using enum Treatment::Effect;
      EXPECT_EQ(now.has(denied) || now.has(hidden) || now.has(not_listed), kind == Change::deny) << next;
      EXPECT_TRUE(kind == Change::deny || kind == Change::limit || now.has(asks) == (kind == Change::approve))
          << next;
      EXPECT_TRUE(kind != Change::limit || now.has(limited)) << next;
      for (const std::string& other : tools)
        EXPECT_TRUE(other == tool || Treatment::of(*after.policy, other).effects ==
                                         Treatment::of(*before.policy, other).effects)
            << next;
      for (const char* comment : {"# c1", "# c2", "# c3", "# c4", "# c5"})
        EXPECT_EQ(text::contains(next, comment), text::contains(start, comment)) << next;
      before = after;
    }
  }
}

}  // namespace
}  // namespace callgate::policy
