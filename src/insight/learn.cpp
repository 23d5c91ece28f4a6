#include "callgate/insight/learn.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>

#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/methods.h"
#include "callgate/mcp/replies.h"
#include "callgate/policy/guards.h"
#include "callgate/secrets/detector.h"
#include "tool_usage.h"

namespace callgate::insight {
namespace {

/// Agents choose the names, so there is a limit to how many are kept.
constexpr std::size_t kMostLearnt = 10'000;

constexpr std::size_t kMostUnanswered = 100'000;

/// One that would list other names too, or is not recorded whole, cannot go into a policy.
bool can_be_listed(std::string_view name) {
  return !text::trim_blanks(name).empty() && !text::contains(name, "*") &&
         !text::contains(name, secrets::kMask) && !text::contains(json::quote(name), "\\u") &&
         !name.ends_with("...");
}

class Learner {
 public:
  void take(const PastCall& call) {
    if (!call.has_run) return;
    if (calls_++ == 0) first_ = call.time;
    last_ = call.time;
    if (unanswered_.size() + unanswered_others_.size() >= kMostUnanswered) {
      unanswered_.clear();
      unanswered_others_.clear();
    }
    const auto method = call["method"];
    if (call["section"] == "resources")
      note(usage_.resources, policy::normal_uri(call["target"]) ? call["target"] : "", call);
    if (call["section"] == "prompts") note(usage_.prompts, call["target"], call);
    if (call["from"].empty() && mcp::look_up_method(method).method == mcp::Method::unknown)
      note(usage_.methods, method, call);
    if (method != "tools/call") return;
    ToolUsage* usage = entry_for(usage_.tools, call["tool"]);
    if (usage == nullptr) return;
    usage->add(call);
    has_values_ |= call.record["arguments"].exists();
    unanswered_.emplace(call["id"], usage);
  }

  void take_result(json::Value record) {
    const std::string id(record["id"].string());
    const bool is_unsent = record["ended"].string() == "unsent";
    const auto code = record["error_code"].whole_number();
    if (const auto call = unanswered_.extract(id);
        call && (is_unsent || code == mcp::kInvalidParams || code == mcp::kMethodNotFound))
      ++call.mapped()->turned_away;
    if (const auto other = unanswered_others_.extract(id); other && is_unsent) {
      const auto [counts, entry] = other.mapped();
      if (--entry->second == 0) counts->erase(entry);
    }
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
    for (const auto& [name, usage] : usage_.tools) {
      text += usage.is_real() ? usage.entry(name)
                              : fmt::format("  # {} is left out: the server took no call of it, out of {}\n",
                                            json::quote(name), usage.calls);
    }
    return text + section("resources", usage_.resources) + section("prompts", usage_.prompts) +
           section("methods", usage_.methods);
  }

  [[nodiscard]] const Usage& usage() const { return usage_; }

 private:
  using Counts = Usage::Counts;

  /// Null if the call must be left out, and then it is counted as such.
  template <typename Entry>
  Entry* entry_for(std::map<std::string, Entry>& entries, std::string_view name) {
    if (can_be_listed(name) && (entries.size() < kMostLearnt || entries.contains(std::string(name))))
      return &entries[std::string(name)];
    ++left_out_;
    return nullptr;
  }

  void note(Counts& counts, std::string_view name, const PastCall& call) {
    auto* count = entry_for(counts, name);
    if (count == nullptr) return;
    ++*count;
    unanswered_others_.try_emplace(std::string(call["id"]), &counts, counts.find(std::string(name)));
  }

  static std::string section(std::string_view key, const Counts& counts) {
    if (counts.empty())
      return key == "methods"
                 ? ""
                 : fmt::format("\n# No {0} are listed, so `default: deny` refuses them all.\n", key);
    std::string text = fmt::format("\n{}:\n  allow:\n", key);
    for (const auto& [name, count] : counts)
      text += fmt::format("    - {}  # calls: {}\n", json::quote(name), count);
    return text;
  }

  Usage usage_;
  std::unordered_map<std::string, ToolUsage*> unanswered_;
  /// Each has added one to its entry, which therefore lasts until the last of them is taken back.
  std::unordered_map<std::string, std::pair<Counts*, Counts::iterator>> unanswered_others_;
  std::uint64_t calls_ = 0;
  std::uint64_t left_out_ = 0;
  Time first_;
  Time last_;
  bool has_values_ = false;
};

/// Returns the server's name.
std::string read_into(Learner& learner, const Selection& selection) {
  return read_history(
      selection,
      [&learner](const PastCall& call) {
        if (call.is_selected) learner.take(call);
      },
      [&learner](json::Value record, Time /*time*/) {
        if (record["type"].string() == "result") learner.take_result(record);
      });
}

}  // namespace

std::string learn(const Selection& selection) {
  Learner learner;
  return learner.policy(read_into(learner, selection));
}

std::string learn(const Selection& selection, const policy::Revision& start, const policy::Loading& loading) {
  Learner learner;
  read_into(learner, selection);
  if (std::ranges::none_of(learner.usage().tools, [](const auto& each) { return each.second.is_real(); }))
    throw NoCalls(
        "no call of a tool has run in that time, so every tool would be hidden; check --since and --caller");
  return tighten(start, loading, learner.usage());
}

}  // namespace callgate::insight
