#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "callgate/net/loop.h"
#include "callgate/policy/guards.h"

namespace callgate::gate {

/// How a server has lately described its tools to each session, or to each caller without one. Any thread may
/// use it.
class ToolCatalog {
 public:
  using Time = net::Clock::time_point;
  static constexpr std::chrono::minutes kFreshFor{1};
  /// Of all holders together. Beyond it, all is forgotten and fetched again.
  static constexpr std::size_t kMostTools = 200'000;

  void note(const std::string& owner, std::string_view tool, const policy::Definition& definition, Time now);
  [[nodiscard]] std::optional<policy::Definition> find(const std::string& owner, std::string_view tool,
                                                       Time now);
  void forget();
  /// True once for each, so that a change is logged once.
  bool is_news(const std::string& change);

 private:
  struct Noted {
    policy::Definition definition;
    Time when;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, Noted> noted_;
  std::unordered_set<std::string> reported_;
};

}  // namespace callgate::gate
