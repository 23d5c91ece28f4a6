#include "callgate/frontend/quota.h"

namespace callgate::frontend {

bool Quota::Claim::claim_for(const std::string& caller, std::size_t most) {
  if (caller == caller_) return true;
  release();
  const std::lock_guard lock(quota_.mutex_);
  std::size_t& count = quota_.counts_[caller];
  if (count > 0 && count >= most) return false;
  ++count;
  caller_ = caller;
  return true;
}

void Quota::Claim::release() {
  if (caller_.empty()) return;
  const std::lock_guard lock(quota_.mutex_);
  const auto found = quota_.counts_.find(std::exchange(caller_, {}));
  if (--found->second == 0) quota_.counts_.erase(found);
}

}  // namespace callgate::frontend
