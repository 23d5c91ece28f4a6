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
  /// It counts as one, for one caller at a time.
  class Claim {
   public:
    explicit Claim(Quota& quota) : quota_(quota) {}
    Claim(Claim&& other) noexcept : quota_(other.quota_), caller_(std::exchange(other.caller_, {})) {}
    Claim& operator=(Claim&&) = delete;
    ~Claim() { release(); }

    /// False if that caller has `most` claims already. Its first always fits.
    [[nodiscard]] bool claim_for(const std::string& caller, std::size_t most);
    void release();

   private:
    Quota& quota_;
    std::string caller_;
  };

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::size_t> counts_;
};

}  // namespace callgate::frontend
