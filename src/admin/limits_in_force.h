#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "callgate/config/config.h"
#include "callgate/gate/live_counter.h"

namespace callgate::admin {

/// The limits that the servers' and the grants' present policies put on some counters. The store has only the
/// maximum under which a counter was last charged.
class LimitsInForce {
 public:
  /// It blocks, and throws std::runtime_error. Only these counters may be asked about afterwards.
  LimitsInForce(const config::Config& config, store::Store& store,
                std::span<const gate::LiveCounter> counters);

  /// Whether its server is one of the config's, and no rule counts it any more.
  [[nodiscard]] bool has_dropped(const gate::LiveCounter& counter) const;
  /// Whether it is counted by a file in shadow mode, and so refuses nothing.
  [[nodiscard]] bool is_in_shadow(const gate::LiveCounter& counter) const;
  /// For a server that another process guards, it is the stored one.
  [[nodiscard]] Amount most_for(const gate::LiveCounter& counter) const;

 private:
  struct Limits {
    /// The tightest limit of each rule, by the rule's name.
    std::map<std::string, Amount> by_rule;
    bool is_enforced = false;
  };

  void add(const policy::Policy& policy, std::string_view server);
  [[nodiscard]] const Limits& limits_of(const gate::LiveCounter& counter) const;

  std::set<std::string> servers_;
  /// By the counter's key, less its owner.
  std::map<std::string, Limits, std::less<>> limits_;
};

}  // namespace callgate::admin
