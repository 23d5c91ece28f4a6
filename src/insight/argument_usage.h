#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/base/calendar.h"
#include "callgate/json/value.h"

/// What past calls have in common.
namespace callgate::insight {

/// Whether it has only ASCII letters, digits, and the characters of `also`.
bool is_plain_word(std::string_view words, std::string_view also);

/// The most calls that any window of one length has held.
class Peak {
 public:
  explicit Peak(Duration length) : length_(length) {}

  void add(Time time) {
    while (!times_.empty() && times_.front() <= time - length_) times_.pop_front();
    times_.push_back(time);
    most_ = std::max(most_, times_.size());
  }
  [[nodiscard]] std::size_t most() const { return most_; }

 private:
  Duration length_;
  std::deque<Time> times_;
  std::size_t most_ = 0;
};

/// The values of one argument.
class ArgumentUsage {
 public:
  /// Fewer calls than this show no pattern.
  static constexpr std::uint64_t kFewestCalls = 10;
  static constexpr std::size_t kMostChoices = 5;

  struct Draft {
    std::string op;
    /// JSON text.
    std::string value;
    std::string evidence;
  };

  void add(json::Value value);
  /// What held for all of a tool's `calls`, and is likely to go on holding.
  [[nodiscard]] std::vector<Draft> draft(std::string_view key, std::uint64_t calls) const;

 private:
  void add_text(std::string_view words);

  std::uint64_t given_ = 0;
  std::uint64_t numbers_ = 0;
  std::uint64_t words_ = 0;
  std::uint64_t urls_ = 0;
  std::uint64_t paths_ = 0;
  double largest_ = 0;
  /// Each stops growing once it has too many.
  std::set<std::string> choices_;
  std::set<std::string> hosts_;
  std::string folder_;
};

}  // namespace callgate::insight
