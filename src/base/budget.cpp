#include "callgate/base/budget.h"

namespace callgate {

void Budget::set_share(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  share_ = bytes;
  excess_ = 0;
  for (const auto& [owner, held] : owners_) excess_ += excess_of(held);
}

std::size_t Budget::held_by(Owner owner) const {
  const auto found = owners_.find(owner);
  return found == owners_.end() ? 0 : found->second;
}

bool Budget::fits_share(Owner owner, std::size_t bytes, std::size_t held) const {
  return owner == kNobody || held_by(owner) == held || held_by(owner) + bytes <= share_;
}

bool Budget::is_within_share(Owner owner, std::size_t bytes) const {
  const std::lock_guard lock(mutex_);
  return fits_share(owner, bytes, 0);
}

const Budget::Refusal* Budget::take(Owner owner, std::size_t bytes, std::size_t held) {
  const std::lock_guard lock(mutex_);
  const std::size_t others_excess = excess_ - excess_of(held_by(owner));
  if (!fits_share(owner, bytes, held)) return &kShareSpent;
  if (used_ - others_excess + bytes > limit_) return &kSpent;
  change(owner, bytes, 0);
  return nullptr;
}

void Budget::overdraw(Owner owner, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  change(owner, bytes, 0);
}

void Budget::give_back(Owner owner, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  change(owner, 0, bytes);
}

void Budget::change(Owner owner, std::size_t more, std::size_t less) {
  used_ = used_ + more - less;
  if (owner == kNobody) return;
  std::size_t& held = owners_[owner];
  excess_ -= excess_of(held);
  held = held + more - less;
  excess_ += excess_of(held);
  if (held == 0) owners_.erase(owner);
}

}  // namespace callgate
