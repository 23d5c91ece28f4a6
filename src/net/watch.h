#pragma once

#include <cstdint>

#include "callgate/net/loop.h"

namespace callgate::net {

/// Owns a descriptor that does not block, and schedules work when it becomes ready. Only a change is told, so
/// the owner goes on until the kernel has no more, or no more room.
class Watch {
 public:
  explicit Watch(Loop& loop) : loop_(loop) {}
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { release(); }

  /// False, with errno set, if the kernel will watch no more.
  bool open(os::Descriptor descriptor);
  os::Descriptor release();

  [[nodiscard]] int get() const { return descriptor_.get(); }
  [[nodiscard]] bool is_open() const { return static_cast<bool>(descriptor_); }
  /// It is a plain file or the like, of which nothing is ever told.
  [[nodiscard]] bool is_always_ready() const { return is_always_ready_; }

  Deferred* on_readable = nullptr;
  Deferred* on_writable = nullptr;
  /// Set by the loop, and cleared by the owner when it has read all.
  bool readable = false;
  /// The end has come, perhaps behind the data, and nothing more will be told.
  bool ended = false;

 private:
  friend class Loop;
  void note(std::uint32_t events);

  Loop& loop_;
  os::Descriptor descriptor_;
  bool is_always_ready_ = false;
};

}  // namespace callgate::net
