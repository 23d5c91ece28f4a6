#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "callgate/audit/files.h"
#include "callgate/json/value.h"

namespace callgate::audit {

/// Where a decision lies. Positions sort by time.
struct Position {
  Time time;
  std::string file;
  std::uint64_t offset = 0;

  auto operator<=>(const Position&) const = default;
  [[nodiscard]] std::string to_string() const;
  static std::optional<Position> parse(std::string_view text);
};

/// The words that outcome_in() returns.
inline constexpr std::array<std::string_view, 5> kOutcomes{"allowed", "denied", "pending", "would_deny",
                                                           "would_ask"};
/// What a decision is about. `auth` is a 401 or a 403, and `other` any other method.
inline constexpr std::array<std::string_view, 5> kKinds{"tool", "resource", "prompt", "auth", "other"};
/// The codes that stand for a 401 and a 403.
inline constexpr std::array<std::string_view, 2> kAuthCodes{"unauthenticated", "forbidden"};
inline std::string_view auth_code_of(json::Value record) {
  return kAuthCodes.at(record["status"].whole_number() == 403 ? 1 : 0);
}

/// A count for each of kOutcomes, in that order.
using Outcomes = std::array<std::uint64_t, kOutcomes.size()>;

/// Each text is empty for any.
struct Query {
  Time since;
  Time until;
  std::string server;
  /// Whole names or patterns, in any letter case. `tool` also fits a resource, a prompt or a method.
  std::string caller;
  std::string tool;
  std::string kind;
  std::string outcome;
  std::string code;
  /// Pages the list, and leaves the counts be.
  std::optional<Position> before;
  std::size_t limit = 0;
};

struct Activity {
  struct Refused {
    std::string server;
    std::string tool;
    std::uint64_t count;
  };

  /// Newest first.
  std::vector<Position> page;
  bool has_more = false;
  /// How many that fit the query are left out because of `before`.
  std::uint64_t newer = 0;
  Outcomes totals{};
  Time start;
  Duration step{};
  std::vector<Outcomes> chart;
  std::vector<Refused> most_refused;
  /// The percentage of the files in question that has been read.
  int progress = 100;
  /// The oldest files are left out, to stay within Index::kMostMemory.
  bool truncated = false;
};

/// How a request for approval was decided.
struct Ruling {
  std::string outcome;
  std::string by;
};

/// A folder's decisions and refused sign-ins, in 16 bytes each, so that millions can be filtered and counted
/// at once. It is built as it is asked, newest file first. Any thread may use it.
class Index {
 public:
  static constexpr std::size_t kMostMemory = 256 * kMiB;
  /// How long one question may spend on files that were not read yet.
  static constexpr Duration kReadingTime{250};
  static constexpr std::chrono::minutes kKeptFor{5};

  explicit Index(std::string folder);
  ~Index();

  /// Throws std::runtime_error.
  Activity ask(const Query& query);
  /// Those of these requests that the log has a ruling on after `since`, by id. Nothing while it is not all
  /// read.
  std::optional<std::map<std::string, Ruling>> find_rulings(const std::set<std::string>& ids, Time since);

  /// Frees its memory unless it was asked lately. It never waits.
  void forget_if_unused();

 private:
  struct Segment;

  std::vector<Segment*> catch_up(const Query& query, Activity& activity);

  std::string folder_;
  std::mutex mutex_;
  /// By file name.
  std::map<std::string, std::unique_ptr<Segment>> segments_;
  std::chrono::steady_clock::time_point asked_;
};

/// Empty unless a decision, or the record of a 401 or 403, begins there.
std::string read_decision(const std::string& folder, const Position& position);

/// A decision's line and that of its result, each empty if it is not found.
struct Case {
  std::string decision;
  std::string result;

  /// Without a `hint` that holds, it reads the whole folder. Throws std::runtime_error.
  static Case find(const std::string& folder, std::string_view id, const std::optional<Position>& hint,
                   const std::stop_token& stop);
};

}  // namespace callgate::audit
