#include "tool_usage.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/unicode.h"
#include "callgate/json/writer.h"

namespace callgate::insight {
namespace {

/// Twice the peak, to two digits.
std::size_t above(std::size_t peak, std::size_t least) {
  std::size_t step = 1;
  while (2 * peak / step >= 100) step *= 10;
  return std::max(least, (2 * peak + step - 1) / step * step);
}

}  // namespace

void ToolUsage::add(const PastCall& call) {
  constexpr std::size_t kMostArguments = 64;
  ++calls;
  approved_ += call.outcome == "pending" ? 1 : 0;
  Peaks& peaks = callers_[std::string(call["caller"])];
  peaks.minute.add(call.time);
  peaks.day.add(call.time);
  for (const json::Value key : call.record["argument_keys"].elements()) {
    const std::string name(key.string());
    if (arguments_.size() >= kMostArguments && !arguments_.contains(name)) continue;
    const json::Value value = call.record["arguments"][name];
    arguments_[name].add(value);
    if (!value.exists()) unrecorded_.insert(name);
  }
}

std::vector<std::pair<std::string, ArgumentUsage::Draft>> ToolUsage::conditions() const {
  std::vector<std::pair<std::string, ArgumentUsage::Draft>> all;
  for (const auto& [key, usage] : arguments_) {
    const auto is_rival = [&key = key](const auto& other) {
      return other.first != key && text::equal_ignoring_case(other.first, key);
    };
    if (unrecorded_.contains(key) || std::ranges::any_of(arguments_, is_rival)) continue;
    const std::string path =
        !key.empty() && is_plain_word(key, "_") ? "args." + key : fmt::format("args[{}]", json::quote(key));
    for (const ArgumentUsage::Draft& draft : usage.draft(key, calls)) all.emplace_back(path, draft);
  }
  return all;
}

std::vector<ToolUsage::Rate> ToolUsage::rates() const {
  constexpr std::size_t kLeastAMinute = 10;
  constexpr std::size_t kLeastADay = 100;
  std::size_t minute = 0;
  std::size_t day = 0;
  for (const auto& [caller, peaks] : callers_) {
    minute = std::max(minute, peaks.minute.most());
    day = std::max(day, peaks.day.most());
  }
  return {{fmt::format("{}/minute", above(minute, kLeastAMinute)), minute},
          {fmt::format("{}/day", above(day, kLeastADay)), day}};
}

/// Paths stand in lists, where one that is absent is passed over.
std::string ToolUsage::entry(std::string_view name) const {
  std::string text =
      fmt::format("  {}:  # calls: {}, callers: {}\n    rules:\n", json::quote(name), calls, callers_.size());
  const auto drafts = conditions();
  if (!drafts.empty()) text += "      - conditions:\n";
  for (const auto& [path, draft] : drafts)
    text += fmt::format("          - {{path: [{}], op: {}, value: {}}}  # {}\n",
                        path.starts_with("args.") ? path : json::quote(path), draft.op, draft.value,
                        draft.evidence);
  for (const auto& [limit, peak] : rates())
    text +=
        fmt::format("      - {{rate_limit: {}, scope: grant}}  # one caller's peak was {}\n", limit, peak);
  if (approved_ == calls)
    return text + "      - {action: require_approval}  # a person approved every call\n";
  return approved_ == 0
             ? text
             : text + fmt::format("      # A person approved {} of these. Write the rule that asks.\n",
                                  approved_);
}

std::vector<std::string> ToolUsage::rules() const {
  const auto begin_rule = [] { return json::Members().text("name", "learnt"); };
  const auto write = [](const auto& each) {
    return json::Members()
        .texts("path", {each.first})
        .text("op", each.second.op)
        .raw("value", each.second.value)
        .object();
  };
  std::vector<std::string> all;
  if (const auto drafts = conditions(); !drafts.empty())
    all.push_back(begin_rule().raw("conditions", json::list(drafts, write)).object());
  for (const Rate& rate : rates())
    all.push_back(begin_rule().text("rate_limit", rate.limit).text("scope", "grant").object());
  return all;
}

}  // namespace callgate::insight
