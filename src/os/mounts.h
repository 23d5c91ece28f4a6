#pragma once

#include <optional>
#include <string>
#include <vector>

#include "callgate/os/protected.h"
#include "fork.h"

namespace callgate::os {

/// One command's user and mount namespaces, in which protected paths are covered.
///
/// A folder or link on the way to one must not be renamed. The kernel refuses that for a mount point, but a
/// mount on the folder itself would also stop files being moved into it. So those mounts are made in a mirror
/// of the whole tree, which lies out of reach under the state folder's cover.
class Mounts {
 public:
  struct Options {
    /// A folder within the state folder that stays open, or empty.
    std::string home;
    /// All else becomes read-only.
    std::optional<std::vector<std::string>> writable;
  };

  /// `pid` is alone in new namespaces, and waits. Throws std::runtime_error.
  Mounts(pid_t pid, const Layout& layout, const Options& options);

  /// Covers what is not covered. Throws std::runtime_error.
  void renew(const Layout& layout) const;

 private:
  /// Runs `work` in a process that has entered the namespaces with all their privileges.
  void run_inside(const std::function<void(const Fork&)>& work) const;

  Descriptor users_;
  Descriptor mounts_;
  Descriptor mirror_;
  FileId state_;
};

}  // namespace callgate::os
