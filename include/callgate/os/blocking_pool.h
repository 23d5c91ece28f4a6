#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <stop_token>
#include <thread>

namespace callgate::os {

/// Threads for work that blocks and is seldom needed, such as fetching keys. Any thread may start one.
class BlockingPool {
 public:
  /// The token says that the process is ending, which waits for the job.
  using Job = std::function<void(const std::stop_token& stop)>;

  /// False if no thread could be started.
  [[nodiscard]] bool start(Job job);

 private:
  struct Running {
    std::atomic<bool> done{false};
    std::jthread thread;
  };

  std::mutex mutex_;
  std::list<Running> running_;
};

}  // namespace callgate::os
