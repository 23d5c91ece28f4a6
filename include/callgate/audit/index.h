#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "callgate/audit/files.h"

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

inline constexpr std::array<std::string_view, 3> kOutcomes{"allowed", "denied", "pending"};
/// In the order of kOutcomes.
using Outcomes = std::array<std::uint64_t, kOutcomes.size()>;

/// Each text is empty for any.
struct Query {
  Time since;
  Time until;
  std::string server;
  /// Parts of names, in any letter case.
  std::string caller;
  std::string tool;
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

/// A folder's decisions in 16 bytes each, so that millions can be filtered and counted at once. It is built
/// as it is asked, newest file first. Any thread may use it.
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

/// Empty unless a decision begins there.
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
