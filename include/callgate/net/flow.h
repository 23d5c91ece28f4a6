#pragma once

#include <memory>

namespace callgate::net {

/// The receiver's hold on an answer that is on its way. Once the answer has ended, these do nothing.
/// None of them calls the receiver before it returns.
class Flow {
 public:
  virtual ~Flow() = default;
  /// Asks for no more until resume(). What was already read may still arrive.
  virtual void pause() = 0;
  virtual void resume() = 0;
  /// The receiver has gone, and must not be called again.
  virtual void cancel() = 0;
};

/// The one owner of a `T`, which calls `End` on it when dropped. The object itself lives until its last event
/// has passed.
template <typename T, void (T::*End)()>
class Owner {
 public:
  Owner() = default;
  explicit Owner(std::shared_ptr<T> owned) : owned_(std::move(owned)) {}
  Owner(Owner&&) noexcept = default;
  Owner& operator=(Owner&& other) noexcept {
    reset();
    owned_ = std::move(other.owned_);
    return *this;
  }
  ~Owner() { reset(); }

  void reset() {
    if (const auto owned = std::move(owned_)) (*owned.*End)();
  }
  explicit operator bool() const { return owned_ != nullptr; }
  T* operator->() const { return owned_.get(); }
  T& operator*() const { return *owned_; }

 private:
  std::shared_ptr<T> owned_;
};

struct FlowPtr : Owner<Flow, &Flow::cancel> {
  using Owner::Owner;

  void pause() const {
    if (*this) (*this)->pause();
  }
  void resume() const {
    if (*this) (*this)->resume();
  }
};

}  // namespace callgate::net
