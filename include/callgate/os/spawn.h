#pragma once

#include <sys/types.h>

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "callgate/os/files.h"

namespace callgate::os {

/// A process that leads a group of its own, and our ends of its standard streams, which do not block.
struct Spawned {
  pid_t pid = 0;
  Descriptor input;
  Descriptor output;
  Descriptor errors;
  /// When these close, the kernel kills the group: so also if this process is itself killed.
  std::array<Descriptor, 2> kill_pipe;
};

struct Launch {
  std::vector<std::string> command;
  /// As `NAME=value`. Without it, this process's own less CALLGATE_*.
  std::optional<std::vector<std::string>> environment;
  /// Where it runs, unless that is empty.
  std::string folder;
};

/// Runs a command without a shell. It gets no other descriptor. Throws std::runtime_error.
Spawned spawn(Launch launch);

/// Those of this process's variables that programs expect, and that hold no secret.
std::map<std::string, std::string> basic_environment();

/// Whether spawn() would find this program.
bool is_runnable(const std::string& program);

/// Makes this process the parent of its children's orphans, so that it can reap them.
void adopt_orphans();

}  // namespace callgate::os
