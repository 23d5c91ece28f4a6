#include "callgate/insight/cases.h"

#include <fmt/format.h>

#include "callgate/base/unicode.h"
#include "callgate/document/fields.h"
#include "callgate/document/literal.h"

namespace callgate::insight {
namespace {

using document::Fields;
using document::Node;
using document::Report;
using Keys = std::vector<std::string_view>;

/// A Monday, at noon in the policy's time zone, so that a test does not depend on when it runs.
constexpr std::string_view kFirstTime = "2026-01-05 12:00";

std::optional<std::string> text_of(const Fields& fields, std::string_view key, Report& report) {
  const Node* node = fields.find(key);
  return node != nullptr ? read_text(*node, fmt::format("`{}`", key), report) : std::nullopt;
}

std::vector<std::string> texts_of(const Fields& fields, std::string_view key, Report& report) {
  std::vector<std::string> texts;
  if (const Node* node = fields.find(key)) {
    for (const Node* item : read_one_or_more(*node, fmt::format("`{}`", key), report))
      texts.push_back(read_text(*item, fmt::format("an item of `{}`", key), report).value_or(""));
  }
  return texts;
}

void advance(Time& clock, const Fields& fields, const TimeZone& zone, Report& report) {
  if (const Node* at = fields.find("at")) {
    const auto time = zone.parse(at->text);
    if (!time)
      report.mistake(at->place, "`at` cannot be {}; give a time such as 2026-01-05T09:30:00Z", describe(*at));
    clock = time.value_or(clock);
  }
  if (const Node* after = fields.find("after")) {
    const auto wait = parse_duration(after->text);
    if (!wait)
      report.mistake(after->place, "`after` cannot be {}; give a time such as 90s or 1h", describe(*after));
    clock += wait.value_or(Duration());
  }
}

void read_call(const Fields& fields, Case& test, Report& report) {
  if (fields.require("tool") != nullptr) test.call.tool = text_of(fields, "tool", report).value_or("");
  if (const Node* args = fields.find("args")) {
    test.args = read_literal(*args, report);
    test.call.args = test.args.value();
    if (test.call.args.given() && !args->is(Node::Kind::map))
      report.mistake(args->place, "`args` must be a map, as in {amount: 5}");
  }
  test.call.marks = texts_of(fields, "marks", report);
  test.call.caller.roles = texts_of(fields, "roles", report);
  test.call.read = texts_of(fields, "read", report);
  test.call.familiar = texts_of(fields, "familiar", report);
  if (const Node* result = fields.find("result"))
    test.call.result = result->is(Node::Kind::scalar)
                           ? result->text
                           : json::canonical(read_literal(*result, report).value());
  if (const Node* claims = fields.find("claims")) {
    test.call.caller.claims = std::make_shared<json::Owned>(read_literal(*claims, report));
    if (!claims->is(Node::Kind::map))
      report.mistake(claims->place, "`claims` must be a map, as in {team: billing}");
  }
  if (const auto caller = text_of(fields, "caller", report)) test.call.call_as(*caller);
  test.call.session = text_of(fields, "session", report).value_or(test.call.session);
  test.call.approved = fields.flag("approved");
  if (const Node* times = fields.find("times")) {
    test.times = text::parse_unsigned(times->text).value_or(0);
    if (test.times < 1 || test.times > Case::kMostTimes) {
      report.mistake(times->place, "`times` cannot be {}; give a whole number from 1 to {}", describe(*times),
                     Case::kMostTimes);
    }
  }
}

void read_expectation(const Fields& fields, Case& test, Report& report) {
  static const Keys kOutcomes{"allowed",    "denied",           "pending",       "hidden",
                              "not_listed", "condition_failed", "limit_exceeded"};
  if (const Node* expect = fields.require("expect"))
    test.expect = kOutcomes[read_keyword(*expect, "`expect`", kOutcomes, report).value_or(1)];
  test.rule = text_of(fields, "rule", report);
  test.message = text_of(fields, "message", report);
  if (test.expect == "allowed" && (test.rule || test.message)) {
    report.mistake(test.place, "`rule` and `message` describe a refusal; remove them, or expect one");
  }
}

bool is_expected(const Case& test, const std::optional<policy::Refusal>& refusal) {
  if (!refusal || test.expect == "allowed") return !refusal && test.expect == "allowed";
  return (test.expect == refusal->outcome() || test.expect == to_string(refusal->code)) &&
         test.rule.value_or(refusal->rule) == refusal->rule &&
         text::contains(refusal->message, test.message.value_or(""));
}

}  // namespace

std::vector<Case> read_cases(std::string_view bytes, const TimeZone& zone, Report& report) {
  static const Keys kKeys{"name",   "tool",    "args",    "caller", "roles", "claims",
                          "marks",  "session", "at",      "after",  "times", "approved",
                          "expect", "rule",    "message", "result", "read",  "familiar"};
  std::vector<Case> cases;
  const auto root = document::parse(bytes, report);
  if (!root) return cases;
  Time clock = zone.parse(kFirstTime).value_or(Time());
  for (const auto& item : read_list(*root, "a file of cases", report)) {
    const Fields fields(*item, "a case", kKeys, report);
    Case& test = cases.emplace_back();
    test.place = item->place;
    advance(clock, fields, zone, report);
    test.call.time = clock;
    read_call(fields, test, report);
    read_expectation(fields, test, report);
    test.name = text_of(fields, "name", report).value_or(test.call.tool);
  }
  if (cases.empty() && report.mistakes() == 0)
    report.mistake(root->place, "there are no cases; write one such as `- {tool: search, expect: allowed}`");
  return cases;
}

std::optional<std::string> run_case(const Case& test, DryRun& dry_run) {
  for (std::uint64_t time = 1; time <= test.times; ++time) {
    const auto refusal = dry_run.run(test.call).refusal;
    if (is_expected(test, refusal)) continue;
    return fmt::format("expected {}{}{}, but {} {}", test.expect,
                       test.rule ? " by " + text::quote(*test.rule) : "",
                       test.message ? " saying " + text::quote(*test.message) : "",
                       test.times > 1 ? fmt::format("call {} of {}", time, test.times) : "the call",
                       refusal ? fmt::format("got {} by {}: {}", to_string(refusal->code),
                                             text::quote(refusal->rule), refusal->message)
                               : "was allowed");
  }
  return std::nullopt;
}

}  // namespace callgate::insight
