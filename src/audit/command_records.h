#pragma once

#include <set>
#include <string>

#include "callgate/audit/files.h"

namespace callgate::audit {

/// Finds what commands such as `pause` have written to a log's folder, for a proxy to copy to its collector.
///
/// An empty file for each chain, in a folder beside the log's, says that a proxy has taken it. So each is
/// copied once, also if it was written while no proxy ran.
class CommandRecords {
 public:
  explicit CommandRecords(std::string folder) : folder_(std::move(folder)) {}

  /// The lines that no proxy has taken yet. Throws std::runtime_error.
  std::string take();

 private:
  /// False if the chain is still being written.
  bool take_chain(const Part& part, std::string& lines);
  [[nodiscard]] std::string taken_folder() const { return folder_ + "-copied-v1"; }

  std::string folder_;
  /// The folder's change stamp from when no chain was left to wait for.
  std::optional<std::string> stamp_;
  std::set<std::string> settled_;
};

}  // namespace callgate::audit
