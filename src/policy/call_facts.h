#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "callgate/policy/decide.h"

namespace callgate::policy {

/// One call as conditions see it. It notes which counts they relied on.
class CallFacts {
 public:
  explicit CallFacts(const Call& call) : call_(call) {}

  /// The rule whose conditions are about to be evaluated. A section's have none, and read no counter.
  void enter(const File& file, const Rule* rule) {
    file_ = &file;
    rule_ = rule;
  }

  /// The value lasts until the next call.
  json::Value root(Path::Root root);
  /// The counter's value, on which the decision then rests as far as it is compared with `thresholds`.
  Amount count(const Counter& counter, std::span<const Amount> thresholds);

  bool ask_provenance(const Condition& condition, json::Value value);
  /// Empty if there are none to follow. After kMostFollowed paths it can tell of no more.
  FollowLinks links();

  std::vector<CounterTest> tests;
  std::size_t counts_read = 0;
  bool marks_read = false;
  bool memory_read = false;

 private:
  static constexpr std::size_t kMostFollowed = 2000;

  const Call& call_;
  std::size_t followed_ = 0;
  const File* file_ = nullptr;
  const Rule* rule_ = nullptr;
  json::Owned made_;
};

}  // namespace callgate::policy
