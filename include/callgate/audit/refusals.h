#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "callgate/base/calendar.h"

namespace callgate::audit {

/// Keeps a flood of refusals from filling the disk. Each caller gets so many records of its own, and the rest
/// are counted in summaries. Any thread may use it.
class Refusals {
 public:
  using Steady = std::chrono::steady_clock;

  static constexpr int kBurst = 1000;
  static constexpr Duration kOneEvery{500};
  static constexpr std::chrono::seconds kSummaryEvery{10};
  /// Further callers share one allowance.
  static constexpr std::size_t kMostCallers = 10'000;
  /// A summary names this many kinds of refusal.
  static constexpr std::size_t kMostKinds = 16;

  struct Refusal {
    /// Whose allowance it takes from.
    std::string_view owner;
    std::string_view caller;
    std::string_view server;
    std::string_view tool;
    std::string_view code;
  };

  /// Nothing if it may have a record of its own, and otherwise the id of the summary that counts it.
  [[nodiscard]] std::optional<std::string> count(const Refusal& refusal, Steady::time_point now);
  /// The members of each summary that is due, on a line each.
  [[nodiscard]] std::string take_summaries(Steady::time_point now);

 private:
  struct Summary {
    std::string id;
    std::string caller;
    Time since;
    Steady::time_point due;
    std::size_t count = 0;
    /// By server, tool and code.
    std::map<std::tuple<std::string, std::string, std::string>, std::size_t> kinds;
  };
  struct Allowance {
    /// When it will be whole again.
    Steady::time_point whole_at;
    std::optional<Summary> summary;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, Allowance> allowances_;
};

}  // namespace callgate::audit
