#pragma once

#include <memory>

#include "callgate/net/loop.h"

namespace callgate::net {

class Watch;

/// Runs a task on a loop whenever the process gets a signal. There may be one for each signal at a time.
/// The signal stays caught afterwards, or it could end the process while its log and store are closing.
class Signal {
 public:
  /// Throws std::runtime_error.
  Signal(Loop& loop, int number, Task task);
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal();

 private:
  Deferred run_;
  std::unique_ptr<Watch> bell_;
};

}  // namespace callgate::net
