#pragma once

#include <sys/types.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "callgate/os/files.h"
#include "callgate/os/protected.h"

namespace callgate::os {

/// How a command is confined. It is always kept from the ProtectedPaths and from this process.
struct Sandbox {
  bool is_on = true;
  /// Absolute paths. With `read`, it can read only those, `write` and the system's programs and settings.
  std::optional<std::vector<std::string>> read;
  std::optional<std::vector<std::string>> write;
  bool network = true;

  [[nodiscard]] bool limits_writing() const { return read || write; }
};

/// What keeps one running command from the protected paths.
class Confinement {
 public:
  virtual ~Confinement() = default;
  /// Extends it to files that have been replaced or added. Throws std::runtime_error if it cannot.
  virtual void renew(const Layout& layout) = 0;
  /// Whether the command cannot create a protected file that is missing.
  [[nodiscard]] virtual bool covers_absent_files() const = 0;
};

/// A process that leads a group of its own, and our ends of its standard streams, which do not block.
struct Spawned {
  pid_t pid = 0;
  Descriptor input;
  Descriptor output;
  Descriptor errors;
  /// When these close, the kernel kills the group: so also if this process is itself killed.
  std::array<Descriptor, 2> kill_pipe;
  /// Null if its sandbox is off.
  std::unique_ptr<Confinement> confinement;
};

struct Launch {
  std::vector<std::string> command;
  /// Each is `NAME=value`. Without a list, it gets this process's own less CALLGATE_*.
  std::optional<std::vector<std::string>> environment;
  /// Where it runs, unless that is empty.
  std::string folder;
  Sandbox sandbox;
};

/// Runs a command without a shell. It gets no other descriptor. Throws std::runtime_error.
Spawned spawn(Launch launch, const ProtectedPaths& paths);
/// Throws what spawn() would, if the command cannot be confined here. Nothing is run.
void check_sandbox(const Launch& launch, const ProtectedPaths& paths);

/// Those of this process's variables that programs expect, and that hold no secret.
std::map<std::string, std::string> basic_environment();

/// The file that spawn() would run for this name, or empty.
std::string find_program(const std::string& program);

/// Makes this process the parent of its children's orphans, so that it can reap them.
void adopt_orphans();

}  // namespace callgate::os
