#pragma once

#include <map>
#include <set>
#include <string>

#include "callgate/config/config.h"
#include "callgate/gate/live_counter.h"

namespace callgate::admin {

/// The limits of the servers' and the grants' present policies. The store has only the maximum under which a
/// counter was last charged.
class LimitsInForce {
 public:
  /// It blocks, and throws std::runtime_error.
  LimitsInForce(const config::Config& config, store::Store& store);

  /// Whether its server is one of the config's, and no rule counts it any more.
  [[nodiscard]] bool has_dropped(const gate::LiveCounter& counter) const;
  /// Whether it is counted by a file in shadow mode, and so refuses nothing.
  [[nodiscard]] bool is_in_shadow(const gate::LiveCounter& counter) const;
  /// For a server that another process guards, it is the stored one.
  [[nodiscard]] Amount most_for(const gate::LiveCounter& counter) const;

 private:
  /// The tightest limit of each rule, by the rule's name.
  using ByRule = std::map<std::string, Amount>;

  void add(const policy::Policy& policy, std::string_view server);

  std::set<std::string> servers_;
  /// The keys that some enforced file counts.
  std::set<std::string> enforced_;
  /// By the counter's key, less its owner.
  std::map<std::string, ByRule> limits_;
};

}  // namespace callgate::admin
