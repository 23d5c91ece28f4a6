#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "callgate/os/files.h"

namespace callgate::os {

/// Tells whether files are in the middle of being written in place, as by `generate > policy.yaml`.
class WriterWatch {
 public:
  /// A writer that is silent for this long is taken to have finished.
  static constexpr std::chrono::minutes kLongestSilence{1};

  WriterWatch();

  /// Whether one of them was changed through a descriptor that is still open. It knows of changes since it
  /// was first asked about the file, and of none where inotify is used up.
  bool is_writing(const std::set<std::string>& paths);

 private:
  Descriptor events_;
  /// When each open file was last changed, by its watch's number.
  std::map<int, std::chrono::steady_clock::time_point> changed_;
};

}  // namespace callgate::os
