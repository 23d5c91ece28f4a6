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

  static constexpr const char* kSpent =
      "too many large messages are in progress; retry, or raise --max-buffered";
  static constexpr const char* kShareSpent =
      "you have too many large messages in progress or unread; read your answers, and retry";

  explicit Budget(std::size_t bytes) : limit_(bytes), share_(bytes) {}

  void set_share(std::size_t bytes);
  /// Whether `bytes` more would be within the owner's share. A buffer that is its only one always is: `held`
  /// is what that has taken so far.
  [[nodiscard]] bool is_within_share(Owner owner, std::size_t bytes, std::size_t held = 0) const;
  [[nodiscard]] bool take(Owner owner, std::size_t bytes, std::size_t held);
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
    if (account_.budget == nullptr || !account_.budget->take(account_.owner, size - kFree - taken_, taken_))
      return false;
    taken_ = size - kFree;
    return true;
  }

  struct Refusal {
    int status;
    const char* message;
  };
  /// Says why cover() has failed for `size`.
  [[nodiscard]] Refusal refusal(std::size_t size) const {
    const bool is_own = account_.budget != nullptr &&
                        !account_.budget->is_within_share(account_.owner, size - kFree - taken_, taken_);
    return is_own ? Refusal{429, Budget::kShareSpent} : Refusal{503, Budget::kSpent};
  }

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
};

/// Empties a buffer and frees its memory, which clear() would keep.
inline void discard(std::string& buffer) {
  std::string().swap(buffer);
}

}  // namespace callgate
