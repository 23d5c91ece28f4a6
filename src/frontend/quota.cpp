#include "callgate/frontend/quota.h"

namespace callgate::frontend {

bool Quota::Claim::claim_for(const std::string& caller, std::size_t most, std::size_t amount) {
  if (caller == caller_ && amount == amount_) return true;
  release();
  const std::lock_guard lock(quota_.mutex_);
  std::size_t& count = quota_.counts_[caller];
  if (count > 0 && count + amount > most) return false;
  count += amount;
  caller_ = caller;
  amount_ = amount;
  return true;
}

void Quota::Claim::release() {
  if (caller_.empty()) return;
  const std::lock_guard lock(quota_.mutex_);
  const auto found = quota_.counts_.find(std::exchange(caller_, {}));
  found->second -= amount_;
  if (found->second == 0) quota_.counts_.erase(found);
}

}  // namespace callgate::frontend
