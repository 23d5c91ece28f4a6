#pragma once

#include <cstddef>
#include <filesystem>

#include "callgate/base/units.h"

namespace callgate::audit {

/// A file that holds some of the disk for administrators. When the disk is full, their next action removes
/// it, and proxies refuse calls until there is room to make it again.
class Reserve {
 public:
  /// It takes at most an eighth of a small disk.
  static constexpr std::size_t kSize = 2 * kMiB;

  explicit Reserve(const std::filesystem::path& audit_folder)
      : path_(audit_folder.parent_path() / "reserve") {}

  /// Makes the file if it is missing. False if there is no room for that.
  [[nodiscard]] bool keep() const;
  void release_if_needed() const;

 private:
  std::filesystem::path path_;
};

}  // namespace callgate::audit
