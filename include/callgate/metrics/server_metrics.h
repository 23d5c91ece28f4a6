#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "callgate/metrics/exposition.h"

namespace callgate::metrics {

/// One server's counts. Any thread may use it.
class ServerMetrics {
 public:
  /// Agents choose tool names, so beyond those that the policy names only this many get a label, and only by
  /// being allowed.
  static constexpr std::size_t kMostUnnamedTools = 64;
  static constexpr std::string_view kOtherTools = "(other)";

  /// `outcome`, `code` and `ended` are literals.
  struct Decision {
    std::string_view tool;
    bool is_named;
    std::string_view outcome;
    std::string_view code;
    /// It would have been refused, and was not.
    bool in_shadow = false;
  };

  void count_decision(const Decision& decision);
  void count_result(std::string_view ended, std::chrono::duration<double> took);
  void count_approval(std::string_view outcome);
  /// Whether the server answered.
  void note_exchange(bool answered);

  /// By the latest exchange: `up`, `down`, or `unknown` before the first.
  [[nodiscard]] std::string_view health() const;
  [[nodiscard]] std::int64_t failures() const { return failures_; }

  void expose(std::string_view server, Exposition& out) const;

  std::atomic<bool> in_shadow{false};
  std::atomic<std::int64_t> held{0};
  std::atomic<std::int64_t> uncounted{0};

 private:
  static constexpr std::array kBounds{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,  0.25,
                                      0.5,   1.0,    2.5,   5.0,  10.0,  30.0, 60.0, 300.0};
  using Counts = std::map<std::string_view, double>;

  mutable std::mutex mutex_;
  /// By tool, and then by outcome, code and shadow.
  std::map<std::string, std::map<std::tuple<std::string_view, std::string_view, bool>, double>, std::less<>>
      decisions_;
  std::size_t unnamed_tools_ = 0;
  Counts results_;
  Counts approvals_;
  std::array<double, kBounds.size() + 1> buckets_{};
  double seconds_ = 0;
  enum class Health : std::uint8_t { unknown, up, down };
  std::atomic<Health> health_{Health::unknown};
  std::atomic<std::int64_t> failures_{0};
};

}  // namespace callgate::metrics
