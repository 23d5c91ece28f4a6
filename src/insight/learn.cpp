#include "callgate/insight/learn.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <unordered_map>

#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/methods.h"
#include "callgate/mcp/replies.h"
#include "callgate/policy/guards.h"
#include "callgate/secrets/detector.h"
#include "habits.h"

namespace callgate::insight {
namespace {

/// Agents choose the names, so there is a limit to how many are kept.
constexpr std::size_t kMostLearnt = 10'000;
constexpr std::size_t kMostArguments = 64;
constexpr std::size_t kMostUnanswered = 100'000;

/// One that would list other names too, or is not recorded whole, cannot go into a policy.
bool can_be_listed(std::string_view name) {
  return !text::trim_blanks(name).empty() && !text::contains(name, "*") &&
         !text::contains(name, secrets::kMask) && !text::contains(json::quote(name), "\\u") &&
         !name.ends_with("...");
}

/// Twice the peak, to two digits.
std::size_t above(std::size_t peak, std::size_t least) {
  std::size_t step = 1;
  while (2 * peak / step >= 100) step *= 10;
  return std::max(least, (2 * peak + step - 1) / step * step);
}

struct ToolHabit {
  struct Peaks {
    Peak minute{std::chrono::minutes(1)};
    Peak day{std::chrono::days(1)};
  };

  std::uint64_t calls = 0;
  std::uint64_t turned_away = 0;
  std::uint64_t approved = 0;
  std::map<std::string, Peaks, std::less<>> callers;
  std::map<std::string, ArgumentHabit, std::less<>> arguments;
  /// Those that some call had, whose value there is not known whole.
  std::set<std::string, std::less<>> unrecorded;

  void add(const PastCall& call) {
    ++calls;
    approved += call.outcome == "pending" ? 1 : 0;
    Peaks& peaks = callers[std::string(call["caller"])];
    peaks.minute.add(call.time);
    peaks.day.add(call.time);
    for (const json::Value key : call.record["argument_keys"].elements()) {
      const std::string name(key.string());
      if (arguments.size() >= kMostArguments && !arguments.contains(name)) continue;
      const json::Value value = call.record["arguments"][name];
      arguments[name].add(value);
      if (!value.exists()) unrecorded.insert(name);
    }
  }

  [[nodiscard]] std::string conditions() const {
    std::string lines;
    for (const auto& [key, habit] : arguments) {
      const auto is_rival = [&key = key](const auto& other) {
        return other.first != key && text::equal_ignoring_case(other.first, key);
      };
      if (unrecorded.contains(key) || std::ranges::any_of(arguments, is_rival)) continue;
      const bool is_plain = !key.empty() && is_plain_word(key, "_");
      // In a list, a path that is absent is passed over.
      const std::string path =
          is_plain ? "args." + key : json::quote(fmt::format("args[{}]", json::quote(key)));
      for (const auto& [test, evidence] : habit.draft(key, calls))
        lines += fmt::format("          - {{path: [{}], {}}}  # {}\n", path, test, evidence);
    }
    return lines.empty() ? "" : "      - conditions:\n" + lines;
  }

  [[nodiscard]] std::string entry(std::string_view name) const {
    constexpr std::size_t kLeastAMinute = 10;
    constexpr std::size_t kLeastADay = 100;
    std::size_t minute = 0;
    std::size_t day = 0;
    for (const auto& [caller, peaks] : callers) {
      minute = std::max(minute, peaks.minute.most());
      day = std::max(day, peaks.day.most());
    }
    std::string text = fmt::format("  {}:  # calls: {}, callers: {}\n    rules:\n{}", json::quote(name),
                                   calls, callers.size(), conditions());
    text += fmt::format("      - {{rate_limit: {}/minute, scope: grant}}  # one caller's peak was {}\n",
                        above(minute, kLeastAMinute), minute);
    text += fmt::format("      - {{rate_limit: {}/day, scope: grant}}  # one caller's peak was {}\n",
                        above(day, kLeastADay), day);
    if (approved == calls)
      return text + "      - {action: require_approval}  # a person approved every call\n";
    return approved == 0
               ? text
               : text + fmt::format("      # A person approved {} of these. Write the rule that asks.\n",
                                    approved);
  }
};

class Learner {
 public:
  void take(const PastCall& call) {
    if (!call.has_run) return;
    if (calls_++ == 0) first_ = call.time;
    last_ = call.time;
    const auto method = call["method"];
    if (call["section"] == "resources")
      note(resources_, policy::normal_uri(call["target"]) ? call["target"] : "");
    if (call["section"] == "prompts") note(prompts_, call["target"]);
    if (call["from"].empty() && mcp::look_up_method(method).method == mcp::Method::unknown)
      note(methods_, method);
    if (method != "tools/call") return;
    ToolHabit* habit = entry_for(tools_, call["tool"]);
    if (habit == nullptr) return;
    habit->add(call);
    has_values_ |= call.record["arguments"].exists();
    if (unanswered_.size() >= kMostUnanswered) unanswered_.clear();
    unanswered_.emplace(call["id"], habit);
  }

  void take_result(json::Value record) {
    const auto call = unanswered_.extract(std::string(record["id"].string()));
    const auto code = record["error_code"].whole_number();
    if (call && (code == mcp::kInvalidParams || code == mcp::kMethodNotFound)) ++call.mapped()->turned_away;
  }

  [[nodiscard]] std::string policy(const std::string& server) const {
    std::string text = fmt::format("# Learnt from {} calls to {}, between {} and {}.\n", calls_,
                                   json::quote(server), TimeZone().format(first_), TimeZone().format(last_));
    text +=
        "# It admits all that was done, harmful or not, so read it. Limits are twice the peak, and 10 a "
        "minute and 100 a day at least.\n";
    if (!has_values_)
      text += "# No argument's value was recorded, so there are no conditions; see --audit-arguments.\n";
    if (left_out_ > 0)
      text += fmt::format("# {} calls are left out, for names that a policy cannot list.\n", left_out_);
    text += "default: deny\n\ntools:\n";
    for (const auto& [name, habit] : tools_) {
      text += habit.turned_away < habit.calls
                  ? habit.entry(name)
                  : fmt::format("  # {} is left out: the server turned away all {} calls\n",
                                json::quote(name), habit.calls);
    }
    return text + section("resources", resources_) + section("prompts", prompts_) +
           section("methods", methods_);
  }

 private:
  using Counts = std::map<std::string, std::uint64_t>;

  /// Null if the call must be left out, and then it is counted as such.
  template <typename Entry>
  Entry* entry_for(std::map<std::string, Entry>& entries, std::string_view name) {
    if (can_be_listed(name) && (entries.size() < kMostLearnt || entries.contains(std::string(name))))
      return &entries[std::string(name)];
    ++left_out_;
    return nullptr;
  }

  void note(Counts& counts, std::string_view name) {
    if (auto* count = entry_for(counts, name)) ++*count;
  }

  static std::string section(std::string_view key, const Counts& counts) {
    if (counts.empty())
      return key == "methods"
                 ? ""
                 : fmt::format("\n# No use of {0} can be listed. To refuse them all:\n# {0}: {{allow: []}}\n",
                               key);
    std::string text = fmt::format("\n{}:\n  allow:\n", key);
    for (const auto& [name, count] : counts)
      text += fmt::format("    - {}  # calls: {}\n", json::quote(name), count);
    return text;
  }

  std::map<std::string, ToolHabit> tools_;
  Counts resources_;
  Counts prompts_;
  Counts methods_;
  std::unordered_map<std::string, ToolHabit*> unanswered_;
  std::uint64_t calls_ = 0;
  std::uint64_t left_out_ = 0;
  Time first_;
  Time last_;
  bool has_values_ = false;
};

}  // namespace

std::string learn(const Selection& selection) {
  Learner learner;
  return learner.policy(read_history(
      selection,
      [&learner](const PastCall& call) {
        if (call.is_selected) learner.take(call);
      },
      [&learner](json::Value record, Time /*time*/) {
        if (record["type"].string() == "result") learner.take_result(record);
      }));
}

}  // namespace callgate::insight
