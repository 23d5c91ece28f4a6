#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <vector>

#include "callgate/net/loop.h"
#include "callgate/os/supervisor.h"

namespace callgate::service {

/// Tells the supervisor that the process is alive, for as long as every loop turns.
class Watchdog {
 public:
  explicit Watchdog(std::vector<net::Loop>& loops)
      : loops_(loops), timer_(loops.front(), [this] { check_loops(); }) {
    if (time_) timer_.set(Duration());
  }

 private:
  void check_loops() {
    timer_.set(*time_ / 4);
    if (unanswered_ > 0) return;
    unanswered_ = loops_.size();
    for (net::Loop& loop : loops_) {
      loop.post([this] {
        if (--unanswered_ == 0) os::tell_supervisor("WATCHDOG=1");
      });
    }
  }

  std::vector<net::Loop>& loops_;
  std::optional<Duration> time_ = os::watchdog_time();
  std::atomic<std::size_t> unanswered_{0};
  net::Timer timer_;
};

}  // namespace callgate::service
