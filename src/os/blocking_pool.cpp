#include "callgate/os/blocking_pool.h"

#include <system_error>
#include <utility>

namespace callgate::os {

bool BlockingPool::start(Job job) {
  const std::lock_guard lock(mutex_);
  running_.remove_if([](const Running& each) { return each.done.load(); });
  Running& running = running_.emplace_back();
  try {
    running.thread = std::jthread([&done = running.done, job = std::move(job)](const std::stop_token& stop) {
      job(stop);
      done = true;
    });
  } catch (const std::system_error&) {
    running_.pop_back();
    return false;
  }
  return true;
}

}  // namespace callgate::os
