#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace callgate::os {

/// Threads for work that takes much CPU. Its owners take turns, and none has all the threads. Any thread may
/// add work.
class FairPool {
 public:
  using Job = std::function<void()>;

  /// One owner may have that many threads, and there is one more. They start when they are first needed.
  explicit FairPool(std::size_t threads_each) : threads_each_(threads_each) {}
  ~FairPool() { stop(); }

  /// Returns the job's number.
  std::uint64_t run(const std::string& owner, Job job);
  /// False if the job has begun.
  bool withdraw(const std::string& owner, std::uint64_t number);
  /// Waits for the jobs that are running, and drops the rest.
  void stop();

 private:
  struct Lane {
    std::string owner;
    std::map<std::uint64_t, Job> waiting;
    std::size_t running = 0;
  };

  void serve();

  std::size_t threads_each_;
  std::mutex mutex_;
  std::condition_variable wake_;
  /// The one whose turn is next comes first.
  std::list<Lane> lanes_;
  std::vector<std::jthread> threads_;
  std::uint64_t latest_ = 0;
  bool is_stopping_ = false;
};

}  // namespace callgate::os
