#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

#include "callgate/base/units.h"

namespace callgate {

/// Bounds the bytes that all threads together hold in buffers, and each caller's share of them.
class Budget {
 public:
  /// Stands for one caller.
  using Owner = std::uint64_t;
  static constexpr Owner kNobody = 0;

  struct Refusal {
    int status;
    const char* message;
  };
  static constexpr Refusal kSpent{503,
                                  "too many large messages are in progress; retry, or raise --max-buffered"};
  static constexpr Refusal kShareSpent{
      429, "you have too many large messages in progress or unread; read your answers, and retry"};

  explicit Budget(std::size_t bytes) : limit_(bytes), share_(bytes) {}

  void set_share(std::size_t bytes);
  /// Whether a new buffer of `bytes` would be within the owner's share. Its only buffer always is.
  [[nodiscard]] bool is_within_share(Owner owner, std::size_t bytes) const;
  /// Adds `bytes` to a buffer that has taken `held` so far, and returns null or the reason why not. The
  /// reason is found under the same lock, since another thread may free memory right afterwards.
  [[nodiscard]] const Refusal* take(Owner owner, std::size_t bytes, std::size_t held);
  void overdraw(Owner owner, std::size_t bytes);
  void give_back(Owner owner, std::size_t bytes);
  [[nodiscard]] std::size_t used() const { return used_.load(std::memory_order_relaxed); }

 private:
  [[nodiscard]] std::size_t held_by(Owner owner) const;
  [[nodiscard]] bool fits_share(Owner owner, std::size_t bytes, std::size_t held) const;
  /// What an owner has overdrawn far beyond its share takes no room from the others.
  [[nodiscard]] std::size_t excess_of(std::size_t held) const { return held - std::min(held, 2 * share_); }
  void change(Owner owner, std::size_t more, std::size_t less);

  std::size_t limit_;
  mutable std::mutex mutex_;
  std::size_t share_;
  std::atomic<std::size_t> used_{0};
  std::size_t excess_ = 0;
  std::unordered_map<Owner, std::size_t> owners_;
};

/// A budget, and whose share of it is meant.
struct Account {
  Account() = default;
  Account(Budget& whole, Budget::Owner whose = Budget::kNobody) : budget(&whole), owner(whose) {}

  [[nodiscard]] bool has_room(std::size_t bytes) const { return budget->is_within_share(owner, bytes); }

  Budget* budget = nullptr;
  Budget::Owner owner = Budget::kNobody;
};

/// One buffer's part of a budget, returned on destruction.
class Lease {
 public:
  /// Buffers this small are bounded by the cap on connections instead. So ordinary calls share nothing
  /// between threads, and still pass when greedy clients have used up the budget.
  static constexpr std::size_t kFree = 16 * kKiB;

  Lease() = default;
  explicit Lease(Account account) : account_(account) {}
  Lease(Lease&& other) noexcept : account_(other.account_), taken_(std::exchange(other.taken_, 0)) {}
  Lease& operator=(Lease&& other) noexcept {
    std::swap(account_, other.account_);
    std::swap(taken_, other.taken_);
    return *this;
  }
  ~Lease() { release(); }

  [[nodiscard]] Account account() const { return account_; }
  /// An empty lease on the same account.
  [[nodiscard]] Lease sibling() const { return Lease(account_); }

  /// Grows the lease to cover a buffer of `size` bytes. False if the budget or the share cannot.
  [[nodiscard]] bool cover(std::size_t size) {
    if (size <= taken_ + kFree) return true;
    refusal_ = account_.budget != nullptr
                   ? account_.budget->take(account_.owner, size - kFree - taken_, taken_)
                   : &Budget::kSpent;
    if (refusal_ == nullptr) taken_ = size - kFree;
    return refusal_ == nullptr;
  }
  /// Says why cover() has just failed.
  [[nodiscard]] const Budget::Refusal& refusal() const { return *refusal_; }

  /// For bytes that exist already, such as those queued for a slow reader. Their owner then finds less room.
  void account_for(std::size_t size) {
    if (size <= taken_ + kFree) return;
    account_.budget->overdraw(account_.owner, size - kFree - taken_);
    taken_ = size - kFree;
  }
  void release() {
    if (taken_ > 0) account_.budget->give_back(account_.owner, std::exchange(taken_, 0));
  }

 private:
  Account account_;
  std::size_t taken_ = 0;
  const Budget::Refusal* refusal_ = nullptr;
};

/// Empties a buffer and frees its memory, which clear() would keep.
inline void discard(std::string& buffer) {
  std::string().swap(buffer);
}

}  // namespace callgate
