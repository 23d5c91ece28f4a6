#include <fmt/format.h>
#include <gtest/gtest.h>

#include "support/policy_run.h"

namespace callgate::policy {
namespace {

using testing::PolicyRun;

/// What a condition does as a requirement and as a guard.
enum class Is : std::uint8_t { yes, no, doubt, vacuous };

struct Example {
  std::string_view value;
  Is expected;
};

void expect_of_args(std::string_view condition, std::initializer_list<Example> examples,
                    std::string_view wrap = "{}") {
  PolicyRun run(fmt::format(
      "tools:\n  need: {{conditions: [{{{0}}}]}}\n  guard: {{action: deny, when: [{{{0}}}]}}", condition));
  for (const auto& [value, expected] : examples) {
    const std::string args = fmt::format(fmt::runtime(wrap), value);
    EXPECT_EQ(!run.refusal("need", args), expected == Is::yes || expected == Is::vacuous)
        << condition << " requires " << args;
    EXPECT_EQ(run.refusal("guard", args).has_value(), expected == Is::yes || expected == Is::doubt)
        << condition << " guards " << args;
  }
}

void expect(std::string_view op_and_value, std::initializer_list<Example> examples) {
  expect_of_args(fmt::format("path: args.x, op: {}", op_and_value), examples, R"({{"x":{}}})");
}

TEST(Condition, AClaimsNameMayHaveDots) {
  PolicyRun run(
      R"(tools: {t: {conditions: [{path: "caller.claims.https://example.com/app.groups[*]", op: eq, value: ops}]}})");
  const auto passes = [&run](std::string_view claims) {
    run.call.caller.claims = std::make_shared<json::Owned>(json::parse(claims));
    return !run.refusal("t");
  };
  EXPECT_TRUE(passes(R"({"https://example.com/app.groups":["ops"]})"));
  EXPECT_TRUE(passes(R"({"https://example.com/app":{"groups":["ops"]}})"));
  EXPECT_FALSE(
      passes(R"({"https://example.com/app.groups":["dev"],"https://example.com/app":{"groups":["ops"]}})"));
  EXPECT_FALSE(passes("{}"));
}

TEST(Condition, NumbersCompareExactly) {
  expect("eq, value: 1", {{"1.0", Is::yes},
                          {"1e0", Is::yes},
                          {"2", Is::no},
                          {R"("1")", Is::doubt},
                          {"true", Is::doubt},
                          {"null", Is::no}});
  expect("eq, value: 9007199254740993",
         {{"9007199254740993", Is::yes}, {"9007199254740992", Is::no}, {"9007199254740993.0", Is::doubt}});
  expect("lte, value: 500", {{"5e2", Is::yes},
                             {"-1", Is::yes},
                             {"500.01", Is::no},
                             {"18446744073709551615", Is::no},
                             {"null", Is::doubt},
                             {"18446744073709551616", Is::doubt},
                             {"-1e999", Is::doubt},
                             {"[1]", Is::doubt}});
  expect("gt, value: 1_000", {{"1001", Is::yes}, {"1000", Is::no}});
  expect("lt, value: .5", {{"0", Is::yes}, {"0.5", Is::no}});
  expect("gte, value: -2", {{"-2.0", Is::yes}, {"-9223372036854775808", Is::no}});
}

TEST(Condition, ValuesKeepTheirTypes) {
  expect("eq, value: '5'", {{R"("5")", Is::yes}, {"5", Is::doubt}});
  expect("in, value: [no, on, y]", {{R"("no")", Is::yes}, {"false", Is::doubt}});
  expect(
      "not_in, value: [1, root]",
      {{"2", Is::yes}, {R"("me")", Is::yes}, {"1.0", Is::no}, {R"("01")", Is::doubt}, {"null", Is::doubt}});
  expect("neq, value: {a: [1], b: x}", {{R"({"b":"x","a":[1.0]})", Is::no},
                                        {R"({"a":[2],"b":"x"})", Is::yes},
                                        {R"({"A":[1],"b":"x"})", Is::doubt}});
  expect("eq, value: Straße, ignore_case: true", {{R"("STRASSE")", Is::yes}, {R"("Strase")", Is::no}});
}

TEST(Condition, Strings) {
  expect(R"(regex, value: '^a\d$')",
         {{R"("\u00611")", Is::yes}, {R"("a1\n")", Is::no}, {R"(["a1"])", Is::doubt}});
  expect("not_regex, value: drop, ignore_case: true", {{R"("x\u0000DROP")", Is::no}, {R"("")", Is::yes}});
  expect(R"(regex, value: '\x{FFFD}')", {{R"("\ud83d")", Is::yes}});
  expect("contains, value: ab", {{R"("cab")", Is::yes},
                                 {R"(["ab"])", Is::yes},
                                 {R"(["cab"])", Is::no},
                                 {R"([["ab"]])", Is::doubt},
                                 {"{}", Is::doubt}});
  expect("max_length, value: 2",
         {{R"("é世")", Is::yes}, {"[1,2,3]", Is::no}, {"12", Is::doubt}, {"null", Is::no}});
}

TEST(Condition, FilePaths) {
  expect("path_in, value: ['/srv/out/**', '/tmp/*.txt']", {{R"("/srv/out")", Is::yes},
                                                           {R"("/../srv//out/./a/../b/")", Is::yes},
                                                           {R"("/tmp/a.txt")", Is::yes},
                                                           {R"("/tmp/d/a.txt")", Is::no},
                                                           {R"("/srv/out/../x")", Is::no},
                                                           {R"("/srv/outside")", Is::no},
                                                           {R"("srv/out/a")", Is::doubt},
                                                           {R"("/SRV/out/a")", Is::doubt},
                                                           {R"("/srv/out/..\\x")", Is::doubt},
                                                           {R"("/srv/out/a\u0000")", Is::doubt}});
  expect("path_not_in, value: ['**/.env', '**/keys/**/*.pem']", {{R"(".env")", Is::no},
                                                                 {R"("../a/.env/.")", Is::no},
                                                                 {R"("/keys/keys/a/b.pem")", Is::no},
                                                                 {R"("a/.env.sample")", Is::yes},
                                                                 {R"("/a/.ENV")", Is::doubt}});
  expect("path_in, value: /a/**, ignore_case: true", {{R"("/A/b")", Is::yes}});
}

TEST(Condition, Hosts) {
  expect("host_in, value: [Example.com, '*.example.org', 127.0.0.1, '::1']",
         {{R"("HTTPS://EXAMPLE.com.:8443/Zürich?q=[1]")", Is::yes},
          {R"("http://a.b.example.org#@x")", Is::yes},
          {R"("http://[::1]/")", Is::yes},
          {R"("http://127.0.0.1")", Is::yes},
          {R"("http://example.org")", Is::no},
          {R"("http://badexample.org")", Is::no},
          {R"("http://example.com.x.test")", Is::no}});
  for (const auto* url : {"example.com", "ftp://example.com", "http://a@example.com", "http://@example.com",
                          R"(http://example.com\\@x.test)", "http://ex%61mple.com", "http://2130706433",
                          "http://0x7f.1", "http://127.1", "http://0177.0.0.1", "http://[0:0:0:0:0:0:0:1]",
                          "http://[::ffff:7f00:1]", "http:///example.com", " http://example.com",
                          R"(http://example.com/\n)", "http://example.com..", "http://ｅxample.com"}) {
    const std::string quoted = fmt::format(R"("{}")", url);
    expect("host_not_in, value: [x.test]", {{quoted, Is::doubt}});
  }
}

TEST(Condition, PathsStepWithCare) {
  expect_of_args("path: args.a.task, op: eq, value: 1", {{R"({"a":{"task":1},"note":1,"Note":2})", Is::yes},
                                                         {R"({"a":null})", Is::no},
                                                         {R"({"a":[1]})", Is::doubt},
                                                         {R"({"A":{"task":2}})", Is::doubt},
                                                         {R"({"a":{"task":1,"tas\u212a":2}})", Is::doubt}});
  expect_of_args(R"(path: 'args["a.b"][1]', op: exists, value: false)",
                 {{R"({"a.b":[0]})", Is::yes}, {R"({"a.b":[0,0]})", Is::no}, {R"({"a.b":"xy"})", Is::doubt}});
}

TEST(Condition, AListMustHoldThroughoutOrGuardsByOne) {
  expect_of_args("path: 'args.items[*].price', op: lt, value: 5",
                 {{R"({"items":[{"price":1},{"price":2}]})", Is::yes},
                  {R"({"items":[]})", Is::vacuous},
                  {R"({"items":[{"price":9}]})", Is::no},
                  {R"({"items":[{"price":1},{"price":9}]})", Is::doubt},
                  {R"({"items":[{}]})", Is::doubt},
                  {"{}", Is::doubt}});
  expect_of_args("path: [args.a, 'args.b[*]'], op: neq, value: x", {{"{}", Is::vacuous},
                                                                    {R"({"a":null,"b":["y"]})", Is::yes},
                                                                    {R"({"b":["x"]})", Is::no},
                                                                    {R"({"b":"y"})", Is::doubt}});
  expect_of_args("path: [args.a, args.b], op: gt, value: 1", {{"{}", Is::doubt}, {R"({"b":2})", Is::yes}});
  expect_of_args("path: [args.a, args.b], op: exists, value: true",
                 {{"{}", Is::no}, {R"({"b":2})", Is::yes}});
}

TEST(Condition, CallersAndTimes) {
  PolicyRun run(R"(
    timezone: America/New_York
    tools:
      work: {conditions: [{path: time.hour, op: gte, value: 9}, {path: time.weekday, op: not_in, value: [Saturday, SUN]}]}
      own: {conditions: [{path: caller.name, op: eq, value: ci}, {path: caller.roles, op: contains, value: ops}]})");
  for (const auto& [time, code] : {std::pair{"2026-01-05T13:59Z", "condition_failed"},
                                   {"2026-01-05T14:00Z", "allowed"},
                                   {"2026-01-05T03:00Z", "condition_failed"}}) {
    run.call.time = testing::at(time);
    EXPECT_EQ(run.code("work"), code) << time;
  }
  run.call.call_as("ci");
  EXPECT_EQ(run.code("own"), "condition_failed");
  run.call.caller.roles = {"dev", "ops"};
  EXPECT_EQ(run.code("own"), "allowed");
}

}  // namespace
}  // namespace callgate::policy
