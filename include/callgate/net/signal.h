#pragma once

#include <memory>

#include "callgate/net/loop.h"

namespace callgate::net {

/// Runs a task on a loop whenever the process gets a signal.
/// The signal stays caught afterwards, or it could end the process while its log and store are closing.
class Signal {
 public:
  /// Throws std::runtime_error.
  Signal(Loop& loop, int number, Task task);

 private:
  struct Set;
  void wait();

  std::shared_ptr<Set> set_;
  Task task_;
  Lifetime lifetime_;
};

}  // namespace callgate::net
