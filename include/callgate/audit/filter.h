#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>

#include "callgate/audit/files.h"
#include "callgate/json/value.h"

namespace callgate::audit {

/// A record's `outcome`, but `would_deny` or `would_ask` for what shadow mode let through.
std::string_view outcome_in(json::Value record);

/// Whether it is the decision of a call that went out.
bool has_run(json::Value record);

/// Chooses records as they go by in order. The ending of a call goes with its decision.
class Filter {
 public:
  /// The endings of this many calls can be awaited at once.
  static constexpr std::size_t kMostAwaited = 100'000;

  /// What is empty does not count. Times are as records have them, and the three names may be patterns.
  struct Terms {
    std::string since;
    std::string until = "9999";
    std::string type;
    std::string id;
    std::string outcome;
    std::string server;
    std::string caller;
    std::string tool;
  };
  /// What a result's own record does not repeat.
  struct Call {
    std::string server;
    std::string caller;
    std::string tool;
  };

  explicit Filter(Terms terms) : terms_(std::move(terms)) {}

  /// False if the record need not be parsed.
  [[nodiscard]] bool may_want(const Frame& frame) const;
  /// Nothing if the record is not wanted. Otherwise whose it is.
  std::optional<Call> take(const Frame& frame, json::Value record);

 private:
  [[nodiscard]] bool is_in_time(const Frame& frame) const {
    return frame.time >= terms_.since && frame.time < terms_.until;
  }
  [[nodiscard]] bool matches(json::Value record) const;

  Terms terms_;
  /// By the id of their decision. The newer half is first.
  std::array<std::unordered_map<std::string, Call>, 2> awaited_;
};

}  // namespace callgate::audit
