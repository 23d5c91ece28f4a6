#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

namespace callgate::frontend {

/// Counts something for each caller. Any thread may use it.
class Quota {
 public:
  /// An amount, held for one caller at a time.
  class Claim {
   public:
    explicit Claim(Quota& quota) : quota_(quota) {}
    Claim(Claim&& other) noexcept
        : quota_(other.quota_), caller_(std::exchange(other.caller_, {})), amount_(other.amount_) {}
    Claim& operator=(Claim&&) = delete;
    ~Claim() { release(); }

    /// False if that caller's claims would pass `most` together. Its first always fits.
    [[nodiscard]] bool claim_for(const std::string& caller, std::size_t most, std::size_t amount = 1);
    void release();

   private:
    Quota& quota_;
    std::string caller_;
    std::size_t amount_ = 0;
  };

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::size_t> counts_;
};

}  // namespace callgate::frontend
