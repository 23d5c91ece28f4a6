#include <gtest/gtest.h>

#include "support/policy_run.h"

namespace callgate::policy {
namespace {

using testing::PolicyRun;

TEST(AnyDepth, ABanReachesValuesAndNestedKeys) {
  PolicyRun run("tools: {t: {conditions: [{path: 'args.**', op: not_regex, value: '[.]env$|^4242'}]}}");
  for (const char* args : {"{}", R"({"a": "x", "b": [1, true, null, {}]})"})
    EXPECT_EQ(run.code("t", args), "allowed") << args;
  for (const char* args :
       {R"({"a": [[{"b": "/.env"}]]})", R"({"files": {"/.env": "x"}})", R"({"card": 42424242})"})
    EXPECT_EQ(run.code("t", args), "condition_failed") << args;
}

TEST(AnyDepth, DoubtCountsAgainstAKeyThatLooksLikeAPath) {
  PolicyRun run("tools: {t: {conditions: [{path: 'args.**', op: path_not_in, value: ['/etc/**']}]}}");
  EXPECT_EQ(run.code("t", R"({"files": {"source": "/a"}})"), "allowed");
  EXPECT_EQ(run.code("t", R"({"files": {"../../etc/x": "/a"}})"), "condition_failed");
  EXPECT_EQ(run.code("t", R"({"files": {"/ETC/x": "/a"}})"), "condition_failed");
}

TEST(AnyDepth, AKeyIsFoundInEveryObject) {
  PolicyRun run("tools: {t: {conditions: [{path: 'args.**.amount', op: lte, value: 5}]}}");
  EXPECT_EQ(run.code("t", R"({"amount": 5, "more": [{"amount": 1, "size": 9}]})"), "allowed");
  for (const char* args : {R"({"amount": 1, "more": [{"amount": 6}]})", R"({"a": {"amount": "1"}})",
                           R"({"amount": 1, "a": {"Amount": 9}})", "{}"})
    EXPECT_EQ(run.code("t", args), "condition_failed") << args;
}

TEST(AnyDepth, TheToolsNameCanNarrowARuleForAll) {
  PolicyRun run(
      "{default: allow, tools: {'*': {action: deny, when: [{path: tool.name, op: regex, value: "
      "'^(drop|wipe)_'}]}}}");
  EXPECT_EQ(run.code("drop_table"), "denied");
  EXPECT_EQ(run.code("list_drops"), "allowed");
}

}  // namespace
}  // namespace callgate::policy
