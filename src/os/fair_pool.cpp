#include "callgate/os/fair_pool.h"

#include <algorithm>
#include <utility>

namespace callgate::os {

std::uint64_t FairPool::run(const std::string& owner, Job job) {
  const std::lock_guard lock(mutex_);
  if (is_stopping_) return 0;
  auto lane = std::ranges::find(lanes_, owner, &Lane::owner);
  if (lane == lanes_.end()) lane = lanes_.insert(lanes_.end(), {owner});
  lane->waiting.emplace(++latest_, std::move(job));
  while (threads_.size() <= threads_each_) threads_.emplace_back([this] { serve(); });
  wake_.notify_one();
  return latest_;
}

bool FairPool::withdraw(const std::string& owner, std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  const auto lane = std::ranges::find(lanes_, owner, &Lane::owner);
  if (lane == lanes_.end() || lane->waiting.erase(number) == 0) return false;
  if (lane->running == 0 && lane->waiting.empty()) lanes_.erase(lane);
  return true;
}

void FairPool::serve() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    const auto lane = std::ranges::find_if(
        lanes_, [this](const Lane& each) { return !each.waiting.empty() && each.running < threads_each_; });
    if (lane == lanes_.end()) {
      wake_.wait(lock);
      continue;
    }
    Job job = std::move(lane->waiting.extract(lane->waiting.begin()).mapped());
    ++lane->running;
    lanes_.splice(lanes_.end(), lanes_, lane);
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    if (--lane->running == 0 && lane->waiting.empty()) lanes_.erase(lane);
  }
}

void FairPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  wake_.notify_all();
  threads_.clear();
}

}  // namespace callgate::os
