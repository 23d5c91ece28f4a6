#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <utility>

#include "callgate/base/units.h"

namespace callgate {

/// Bounds the bytes that all threads together hold in buffers.
class Budget {
 public:
  static constexpr const char* kSpent =
      "too many large messages are in progress; retry, or raise --max-buffered";

  explicit Budget(std::size_t bytes) : limit_(bytes) {}

  [[nodiscard]] bool take(std::size_t bytes) {
    std::size_t used = used_.load(std::memory_order_relaxed);
    while (used + bytes <= limit_) {
      if (used_.compare_exchange_weak(used, used + bytes, std::memory_order_relaxed)) return true;
    }
    return false;
  }
  [[nodiscard]] std::size_t used() const { return used_.load(std::memory_order_relaxed); }
  void overdraw(std::size_t bytes) { used_.fetch_add(bytes, std::memory_order_relaxed); }
  void give_back(std::size_t bytes) { used_.fetch_sub(bytes, std::memory_order_relaxed); }

 private:
  std::size_t limit_;
  std::atomic<std::size_t> used_{0};
};

/// One buffer's share of a budget, returned on destruction.
class Lease {
 public:
  /// Buffers this small are bounded by the cap on connections instead. So ordinary calls share nothing
  /// between threads, and still pass when greedy clients have used up the budget.
  static constexpr std::size_t kFree = 16 * kKiB;

  Lease() = default;
  explicit Lease(Budget& budget) : budget_(&budget) {}
  Lease(Lease&& other) noexcept : budget_(other.budget_), taken_(std::exchange(other.taken_, 0)) {}
  Lease& operator=(Lease&& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(taken_, other.taken_);
    return *this;
  }
  ~Lease() { release(); }

  /// An empty lease on the same budget.
  [[nodiscard]] Lease sibling() const { return budget_ != nullptr ? Lease(*budget_) : Lease(); }

  /// Grows the lease to cover a buffer of `size` bytes. False if the budget cannot.
  [[nodiscard]] bool cover(std::size_t size) {
    if (size <= taken_ + kFree) return true;
    if (budget_ == nullptr || !budget_->take(size - kFree - taken_)) return false;
    taken_ = size - kFree;
    return true;
  }

  /// For bytes that exist already, such as those queued for a slow reader. Others then find less room.
  void account_for(std::size_t size) {
    if (size <= taken_ + kFree) return;
    budget_->overdraw(size - kFree - taken_);
    taken_ = size - kFree;
  }
  void release() {
    if (taken_ > 0) budget_->give_back(std::exchange(taken_, 0));
  }

 private:
  Budget* budget_ = nullptr;
  std::size_t taken_ = 0;
};

/// Empties a buffer and frees its memory, which clear() would keep.
inline void discard(std::string& buffer) {
  std::string().swap(buffer);
}

}  // namespace callgate
