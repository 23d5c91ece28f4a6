#include "callgate/policy/sections.h"

#include <gtest/gtest.h>

#include <string>

#include "callgate/policy/load.h"
#include "support/policy_run.h"

namespace callgate::policy {
namespace {

TEST(Resources, AreJudgedAsAServerWouldReadThem) {
  const auto policy =
      load(
          "p.yaml",
          R"({default: deny, resources: {allow: ["file:///docs/*", "https://a.test/*"], deny: ["*.key", "file:///docs/private/*"]}})")
          .policy;
  const auto files = files_for(*policy, {}, Mode::enforced);
  for (const auto* uri : {"file:///docs/a.md", "FILE:///docs/./%61.md", "file:///docs/a..b",
                          "file:///docs/a%20b", "https://A.TEST:443/x"})
    EXPECT_FALSE(judge_resource(files, uri)) << uri;
  for (const auto* uri : {"",
                          "file:///etc/passwd",
                          "file:///DOCS/a",
                          "file:///docs/../etc",
                          "file:///docs/%2e%2E/etc",
                          "file:///docs/..%2fetc",
                          "file:///docs/a\\b",
                          "file:///docs/a%00",
                          "file:///docs/a.key%20",
                          " file:///docs/a",
                          "file:///docs/a.KEY",
                          "file:///docs/a.k%65y",
                          "file:///docs/a.key?x",
                          "file:///docs/a.key#x",
                          "file:///docs/a.key/",
                          "file:///docs/a.key/.",
                          "file:///docs//private/a",
                          "file:///docs/./private/a",
                          "file:///docs/private%2Fa",
                          "https://a.test.evil/x"})
    EXPECT_TRUE(judge_resource(files, uri)) << uri;
}

TEST(Resources, AreDeniedInEverySpelling) {
  const auto policy =
      load("p.yaml", R"({default: deny, resources: {deny: ["file:///secret/*", "https://a.test/secret/*"]}})")
          .policy;
  for (const auto* uri : {"file:secret/a", "file:/secret/a", "file:////secret/a", "file://localhost/secret/a",
                          "https:a.test/secret/a", "https:///a.test/secret/a", "https://a.test:0443/secret/a",
                          "https://u@a.test./secret/a"})
    EXPECT_TRUE(judge_resource(files_for(*policy, {}, Mode::enforced), uri)) << uri;
}

TEST(Marks, LastFromTheLatestCallThatPassed) {
  using namespace std::chrono_literals;
  const auto policy = load("p.yaml", R"({default: deny, marks_ttl: 1h, tools: {
      fetch: {marks: [web], conditions: [{path: args.bad, op: exists, value: false}]},
      send: {action: deny, when: [{path: caller.marks, op: contains, value: web}]}}})")
                          .policy;
  insight::DryRun dry_run(*policy);
  const json::Owned bad = json::parse(R"({"bad":1})");
  const auto passes = [&](const char* tool, Duration at, json::Value args = {}) {
    return !dry_run.run({.tool = tool, .args = args, .time = Time(at)}).refusal;
  };
  EXPECT_FALSE(passes("fetch", 0min, bad.value()));
  EXPECT_TRUE(passes("send", 1min));
  EXPECT_TRUE(passes("fetch", 2min) && passes("fetch", 50min));
  EXPECT_FALSE(passes("send", 109min));
  EXPECT_TRUE(passes("send", 111min));
}

TEST(Conditions, FindCredentialsAtAnyDepth) {
  testing::PolicyRun run(
      "{default: deny, tools: {t: {conditions: [{path: args, op: not_contains_secret}]}}}");
  const std::string token = "ghp_" + std::string(36, '7');
  for (const std::string& args : {R"({"a":[{"b":"see )" + token + R"("}]})", R"({")" + token + R"(":1})",
                                  std::string(R"({"password":"correct horse"})")})
    EXPECT_EQ(run.code("t", args), "condition_failed") << args;
  for (const auto* args : {"{}", R"({"text":"reset your password","max_tokens":5,"pageToken":"a1b2c3d4e5"})"})
    EXPECT_EQ(run.code("t", args), "allowed") << args;
}

}  // namespace
}  // namespace callgate::policy
