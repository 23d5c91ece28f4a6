#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/policy/policy.h"
#include "callgate/policy/unknowns.h"
#include "callgate/provenance/memory.h"

namespace callgate::policy {

enum class Code : std::uint8_t {
  hidden,
  not_listed,
  denied,
  condition_failed,
  limit_exceeded,
  approval_pending,
  approval_denied,
  definition_changed,
  paused,
  state_unavailable
};
inline constexpr std::array<std::string_view, 10> kCodes{
    "hidden",         "not_listed",       "denied",          "condition_failed",
    "limit_exceeded", "approval_pending", "approval_denied", "definition_changed",
    "paused",         "state_unavailable"};
inline std::string_view to_string(Code code) {
  return kCodes.at(static_cast<std::size_t>(code));
}

struct Refusal {
  Code code;
  std::string rule;
  std::string message;
  std::optional<Duration> retry_after;
  std::string approval_id;
  /// No rule has refused it, though the code is one that rules give too.
  bool by_gate = false;
  /// The rule's `FILE:LINE`, for people. The agent is not told it.
  std::string place;
  /// The rule is in the policy of the caller's grant.
  bool by_grant = false;

  [[nodiscard]] Refusal at(const File& file, document::Place where) && {
    place = file.where(where);
    by_grant = file.is_of_grant;
    return std::move(*this);
  }
  [[nodiscard]] Refusal at(const Rule& cause) && { return std::move(*this).at(*cause.file, cause.place); }

  /// The audit log records this word.
  [[nodiscard]] std::string_view outcome() const {
    return code == Code::approval_pending ? "pending" : "denied";
  }
};

struct Caller {
  std::string_view name = "anonymous";
  std::span<const std::string> roles;
  json::Value claims;
  /// A grant's own policy, which its calls must pass as well.
  const Policy* narrowing = nullptr;
};

struct Count {
  const Counter* counter;
  Amount value;
};

/// Which of a policy's files count.
enum class Mode : std::uint8_t { enforced, shadow, either };

struct Call {
  std::string_view tool;
  json::Value args;
  Caller caller;
  Time time;
  /// The values of counters that conditions read. Any other is taken for zero.
  std::span<const Count> counts;
  std::span<const std::string> marks;
  /// Without one, the tool is taken to be as it was pinned, and to require nothing.
  const Definition* definition = nullptr;
  Mode mode = Mode::enforced;
  /// Null or empty unless the server is on this machine.
  const FollowLinks* follow_links = nullptr;
  /// Without it, the caller is taken to have read nothing. It is left with what was found suspect.
  provenance::Memory* memory = nullptr;
  /// Null for a real call. It is left with those of its facts that the decision turned on.
  Unknowns* unknowns = nullptr;
};

/// The decision stands only while the counter is within this range.
struct CounterTest {
  const Counter* counter;
  const Rule* rule;
  Amount least;
  Amount most;
};

/// One for each counter, with the tightest of the limits on it.
struct Charge {
  const Rule* rule;
  const Limit* limit;
  Amount amount;
  bool count_errors;
};

struct Mark {
  std::string name;
  Duration life;
  /// At least one file that is enforced leaves it.
  bool is_enforced = false;
};

/// The store makes the tests and the charges in one step. If a test fails, the call is decided again with
/// the counts that it found.
struct Decision {
  std::optional<Refusal> refusal;
  std::vector<CounterTest> tests;
  std::vector<Charge> charges;  ///< none with a refusal
  /// The rules that want a person's word first. None with a refusal.
  std::vector<const Rule*> approvals;
  /// It rests on the caller's marks.
  bool reads_marks = false;
  /// It rests on what the caller has read and used.
  bool reads_memory = false;
};

/// A rule's part in a decision, for people.
struct Step {
  enum class Effect : std::uint8_t { passes, skipped, refuses, asks };
  const File* file;
  document::Place place;
  std::string rule;
  Effect effect;
  std::string why;

  [[nodiscard]] std::string_view effect_name() const {
    constexpr std::array<std::string_view, 4> kNames{"passes", "skipped", "refuses", "asks"};
    return kNames.at(static_cast<std::size_t>(effect));
  }
  /// `FILE:LINE`.
  [[nodiscard]] std::string where() const { return file->where(place); }
};

/// The files that a call of this caller's must pass.
std::vector<const File*> files_for(const Policy& policy, const Caller& caller, Mode mode);

/// The marks that a call leaves if it goes out, whichever mode each file is in.
std::vector<Mark> marks_left(const Policy& policy, const Caller& caller, std::string_view tool);
/// The least that any file trusts a tool's results, whichever mode it is in.
provenance::Trust trust_in(const Policy& policy, const Caller& caller, std::string_view tool);
/// Keeps each name once in `marks`, with its longest life.
void add_marks(const File& file, const std::vector<std::string>& names, std::vector<Mark>& marks);

/// With `steps`, it also goes through the rules after the first that refuses, to the same result.
Decision decide(const Policy& policy, const Call& call, std::vector<Step>* steps = nullptr);

/// Whether `tool` stays in `tools/list`.
bool is_visible(const Policy& policy, std::string_view tool, const Caller& caller);

/// Without `wait`, no wait would help.
Refusal over_limit(std::string_view tool, const Charge& charge, std::optional<Duration> wait);

}  // namespace callgate::policy
