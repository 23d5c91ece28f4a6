#include <gtest/gtest.h>

#include "support/policy_run.h"

namespace callgate::policy {
namespace {

using testing::load_text;

std::string said(const Loaded& loaded) {
  std::string all;
  for (const auto& diagnostic : loaded.diagnostics) all += diagnostic.to_string() + "\n";
  return all;
}

using Examples = std::initializer_list<std::pair<std::string_view, std::string_view>>;

/// Each tool entry gets exactly one diagnostic, which holds the words beside it.
void expect_one(bool loads, Examples examples, const std::string& before = "",
                const std::string& after = "") {
  for (const auto& [entry, words] : examples) {
    const Loaded loaded = load_text(
        std::string("default: deny\ntools:\n  t: {").append(before).append(entry).append(after) + "}");
    EXPECT_EQ(loaded.policy != nullptr, loads) << entry;
    EXPECT_EQ(loaded.diagnostics.size(), 1) << said(loaded) << entry;
    EXPECT_NE(said(loaded).find(words), std::string::npos) << said(loaded) << entry;
  }
}

TEST(Load, ReportsEveryMistakeWithItsPlace) {
  EXPECT_EQ(
      said(load_text("defualt: allow\nmode: shadwo\ntools:\n  t: {rate_limit: 5/huor, action: alow}\n")),
      "p.yaml:1:1: unknown key \"defualt\" in the policy; did you mean \"default\"?\n"
      "p.yaml:2:7: `mode` cannot be \"shadwo\"; did you mean \"shadow\"?\n"
      "p.yaml:4:19: the window of `rate_limit` cannot be \"huor\"; did you mean \"hour\"?\n"
      "p.yaml:4:35: `action` cannot be \"alow\"; did you mean \"allow\"?\n");
}

TEST(Load, RefusesConditionsThatCannotMeanWhatTheySay) {
  expect_one(false,
             {{"path: arg.x, op: eq, value: 1", R"(did you mean "args")"},
              {"path: args..x, op: eq, value: 1", "cannot be read after args"},
              {"path: args.x.*, op: eq, value: 1", "[*]"},
              {"path: [], op: eq, value: 1", "`path` is empty"},
              {"path: args.x, op: eq", "needs `value`"},
              {"path: args.x, op: eq, value: null", "use `exists`"},
              {"path: args.x, op: eq, value: 010", "number or text"},
              {"path: args.x, op: eq, value: 99999999999999999999", "64 bits"},
              {"path: args.x, op: lt, value: '5'", "without quotes"},
              {"path: args.x, op: in, value: usd", "a list"},
              {"path: args.x, op: regex, value: '(?=a)'", "RE2"},
              {"path: args.x, op: path_in, value: [src/**]", "start it with /"},
              {"path: args.x, op: path_not_in, value: ", "empty"},
              {"path: args.x, op: host_in, value: ['https://a.test']", "no scheme"},
              {"path: time.hour, op: lt, value: 900", "0 to 23"},
              {"path: time.weekday, op: eq, value: mondy", R"("monday")"},
              {"path: time.weekday, op: regex, value: mon", "does not suit"},
              {"path: state.t.spent, op: lt, value: 1", "no rule in this file counts"},
              {"path: args, op: contains_secret, value: false", "takes no value"}},
             "conditions: [{", "}]");
}

TEST(Load, RefusesRulesThatCannotMeanWhatTheySay) {
  expect_one(
      false,
      {{"spend_limit: 5", "increment_from: args.amount"},
       {"rate_limit: 5", "5/hour"},
       {"rate_limit: -1/day", "from 0"},
       {"rate_limit: {max: 5, window: 0, scope: grant}", "give seconds"},
       {"rate_limit: 5/day, action: deny", "remove `action`"},
       {"rate_limit: {max: 1, window: 5, scope: grant}, scope: global", "different scopes"},
       {"scope: grant, limits: []", "no `rate_limit`"},
       {"limits: [{counter: c, window: year, max: 1}]", "day, week or month"},
       {"limits: [{counter: c, window: day, max: '1,000'}]", "no commas"},
       {"limits: [{counter: c, window: day, max: 1}, {counter: c, window: day, max: 1, increment: 2}]",
        "make them agree"},
       {"state: {counter: c, window: day}, conditions: [{path: state.t.c, op: gt, value: 1}]",
        "`lte` or `lt`"},
       {"state: {counter: c, window: day}, when: [{path: state.t.c, op: gt, value: 1}]", "rule of its own"},
       {"action: allow, when: []", "fill it in"},
       {"deny_if: [{on_deny: No}]", "needs `conditions`"},
       {"approval_timeout: 5m", "require_approval"},
       {"roles: []", "is empty"},
       {"redact: [passwords]", "write `secrets`"},
       {"redact: [{regex: 'a*'}]", "matches an empty text"},
       {"marks: ['a, b']", "one word"}});
}

TEST(Load, WarnsOfWhatSeldomMeansWhatItSeemsTo) {
  expect_one(
      true,
      {{"rules: [{conditions: [{path: args.q, op: regex, value: ^SELECT}]}, {action: deny}]",
        "refuses every call"},

       {"reason: Never", "refuses nothing"},
       {"state: {counter: c, window: day}", "nothing limits or reads"},
       {"state: {counter: c, window: day}, require: [{conditions: [{path: state.t.c, op: lte, value: 1}]}]",
        "before the call"}});
  EXPECT_NE(
      said(
          load_text("tools: {t: {action: require_approval, conditions: [{path: args.n, op: gt, value: 1}]}}"))
          .find("pass without approval"),
      std::string::npos);
  EXPECT_NE(said(load_text("tools: {}")).find("p.yaml:1:1: warning: `default` is omitted"),
            std::string::npos);
  EXPECT_NE(said(load_text("default: allow\nhide:\n  - wipe\n    drop")).find("taken as one name"),
            std::string::npos);
  EXPECT_EQ(said(load_text("default: deny\ntools: {t: {rate_limit: {max: 1, window: 60}}}")), "");
}

TEST(Load, RefusesABanThatCouldNeverApply) {
  expect_one(false, {{R"(action: deny, when: {args.q: "\bdrop"})", "backspace"},
                     {"when: {args.q: drop}, on_deny: No drops", "refuses nothing"},
                     {R"(conditions: [{path: args.f, op: path_not_in, value: "**/*.{pem,key}"}])",
                      "each alternative"}});
  for (const auto* policy : {"hide: wipe, drop", R"x(tools: {"delete_(a|b)": {action: deny}})x",
                             R"(resources: {deny: ["*.{pem,key}"]})", R"(prompts: {deny: ["{a,b}"]})"})
    EXPECT_EQ(load_text(std::string("default: allow\n") + policy).policy, nullptr) << policy;
  EXPECT_NE(load_text(R"(resources: {allow: ["geo://{lat,long}", "a://b{?c,d}*"]})").policy, nullptr);
}

TEST(Load, NamesWhatCameWithCopiedText) {
  EXPECT_NE(said(load_text("tools:\n  a:\n \u00A0b: {}")).find("p.yaml:3:2: this is a no-break space"),
            std::string::npos);
  EXPECT_NE(said(load_text("```yaml\ndefault: deny\n```")).find("Markdown fence"), std::string::npos);
  EXPECT_EQ(said(load_text("default: deny\ndescription: 'Note:\u00A0a'")), "");
}

TEST(Load, FollowsIncludesOnceAndNamesTheFileAtFault) {
  const testing::Files files{{"a.yaml", "{default: allow, include: [c.yaml]}"},
                             {"c.yaml", "default: allow"},
                             {"loop.yaml", "{default: allow, include: ./p.yaml}"},
                             {"bad.yaml", "default: no"}};
  EXPECT_EQ(load_text("{default: allow, include: [a.yaml, c.yaml]}", files).policy->files.size(), 3);
  const Loaded broken = load_text("{default: allow, include: [loop.yaml, bad.yaml, gone.yaml]}", files);
  EXPECT_EQ(broken.policy, nullptr);
  EXPECT_EQ(said(broken),
            "p.yaml:1:49: cannot read gone.yaml; `include` is relative to the file that names it\n"
            "loop.yaml:1:27: \"./p.yaml\" includes this file in turn; remove one of the two `include`s\n"
            "bad.yaml:1:10: `default` cannot be \"no\"; use allow or deny\n");
}

}  // namespace
}  // namespace callgate::policy
