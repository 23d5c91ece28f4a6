#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "callgate/os/files.h"

namespace callgate::os {

/// A copy of this process that runs one function, with all signals blocked. Other threads may hold any lock
/// at that moment, so the function makes system calls, and neither allocates nor throws.
class Fork {
 public:
  struct Failure {
    /// These point to memory from before the copy was made.
    const char* step;
    const char* path;
    int error;

    [[nodiscard]] std::string describe() const;
  };

  /// `flags` are those of clone(2). `body` begins at start(). Throws std::runtime_error.
  Fork(int flags, std::function<void(const Fork&)> body);
  Fork(const Fork&) = delete;
  Fork& operator=(const Fork&) = delete;
  /// Kills and reaps the process, unless it was released.
  ~Fork();

  /// Waits until the process has ended or has become another program, and returns why it failed, if it did.
  std::optional<Failure> start();
  [[nodiscard]] pid_t pid() const { return pid_; }
  pid_t release() { return std::exchange(pid_, 0); }

  /// For `body`: if `result` is negative, ends the process and reports errno. Else returns it.
  int require(long result, const char* step, const char* path = "") const;

 private:
  static int run(void* self);

  std::function<void(const Fork&)> body_;
  bool shares_files_;
  Descriptor ours_;
  Descriptor theirs_;
  pid_t pid_ = 0;
};

}  // namespace callgate::os
