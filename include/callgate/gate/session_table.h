#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>

#include "callgate/net/loop.h"

namespace callgate::gate {

/// The sessions that each caller has opened with one server through this process. Any thread may use it.
class SessionTable {
 public:
  using Time = net::Clock::time_point;
  /// Clients seldom end their sessions, so at the cap one that has been idle this long makes way.
  static constexpr std::chrono::minutes kSpareAfter{1};

  struct Opening {
    bool granted = false;
    /// The session that made way and is to be ended, or empty.
    std::string displaced;
  };

  /// Enters a session that is in use, under a provisional key. Those idle for `life` no longer count.
  Opening open(const std::string& caller, const std::string& key, std::size_t most, Time now, Duration life);
  void rename(const std::string& caller, const std::string& from, const std::string& to);
  /// An exchange begins or ends. The session may be one that is not entered.
  void enter(const std::string& caller, const std::string& session);
  void leave(const std::string& caller, const std::string& session, Time now);
  void close(const std::string& caller, const std::string& session);

 private:
  struct Use {
    std::size_t exchanges = 1;
    Time last;
  };
  using Sessions = std::map<std::string, Use>;

  Use* find(const std::string& caller, const std::string& session);

  std::mutex mutex_;
  std::map<std::string, Sessions> callers_;
  Time next_sweep_;
};

}  // namespace callgate::gate
