#pragma once

#include <memory>

#include "callgate/net/loop.h"

namespace callgate::net {

class Watch;

/// Runs a task on a loop whenever the process gets a signal. There may be one for each signal at a time.
class Signal {
 public:
  /// Throws std::runtime_error.
  Signal(Loop& loop, int number, Task task);
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal();

 private:
  int number_;
  Deferred run_;
  std::unique_ptr<Watch> bell_;
};

}  // namespace callgate::net
