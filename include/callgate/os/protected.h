#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "callgate/os/files.h"

/// What is kept from every confined command.
namespace callgate::os {

/// All are absolute paths, which may lead through links.
struct ProtectedPaths {
  /// It is hidden, but for a home folder within it.
  std::string state;
  /// It is read-only, and is made if a command could otherwise make it.
  std::string config_folder;
  std::set<std::string> read_only;
  std::set<std::string> hidden;
  /// Files that are hidden by a pattern with `*`, also those that come later.
  std::set<std::string> hidden_patterns;
  /// Those of the above that are loaded again when they change.
  std::set<std::string> reloaded;

  /// Leaves a link to each of `reloaded` in the state folder, if it can. Every callgate with that folder
  /// keeps its own commands from changing them.
  void announce() const;
};

/// A device and an inode.
using FileId = std::pair<dev_t, ino_t>;

/// Where protected paths lead at one moment. It has real paths only.
struct Layout {
  struct Target {
    std::string path;
    FileId id;
    bool is_folder;
    bool is_hidden;
  };

  explicit Layout(const ProtectedPaths& paths);

  /// Its path is empty if there is no such folder.
  Target state{};
  /// The state folder is among them.
  std::vector<Target> targets;
  /// The folders and links on the way to them, each after its parent.
  std::set<std::string> on_the_way;
  /// Those that are missing on the way, and may have a `*`.
  std::set<std::string> absent;
  /// A file that a command could create, and that would then be loaded; or empty.
  std::string unguarded;
};

/// Notices when a layout is out of date, as after an editor has saved a file by renaming.
class LayoutWatch {
 public:
  /// Throws std::runtime_error.
  LayoutWatch();

  /// Watches the paths from now on, and returns their layout. Throws std::runtime_error.
  Layout follow(const ProtectedPaths& paths);
  /// Whether anything has happened to them since it was last asked. It never waits.
  bool has_changes();
  /// It is readable when there may be changes.
  [[nodiscard]] int descriptor() const { return events_.get(); }

 private:
  Descriptor events_;
  /// Each watched folder's number, with a name or pattern in it.
  std::set<std::pair<int, std::string>> names_;
};

}  // namespace callgate::os
