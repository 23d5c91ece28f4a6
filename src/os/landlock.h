#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "callgate/os/protected.h"

namespace callgate::os {

/// A set of Landlock's rules. The constants are the kernel's, which Debian 12's headers are too old for.
class Ruleset {
 public:
  using Rights = std::uint64_t;
  static constexpr Rights kExecute = 1U << 0U;
  static constexpr Rights kReadFile = 1U << 2U;
  static constexpr Rights kList = 1U << 3U;
  static constexpr Rights kRead = kExecute | kReadFile | kList;
  /// Moving a file to another folder. A ruleset that governs any right refuses this unless it is granted.
  static constexpr Rights kMove = 1U << 13U;
  /// Writing, truncating, and making and removing each kind of file.
  static constexpr Rights kWrite = ((1U << 15U) - 1) & ~kRead;
  /// Connecting to a Unix socket by its path.
  static constexpr Rights kConnect = 1U << 16U;
  static constexpr Rights kAll = kRead | kWrite | kConnect;

  /// The version of Linux 6.12, from which a process under a ruleset can signal none outside it.
  static constexpr int kStopsSignals = 6;
  /// 0 if the kernel has no Landlock, or it is forbidden.
  static int version();

  /// Of `governed`, what this kernel knows is refused unless it is granted. With kConnect, so are abstract
  /// Unix sockets. Throws std::runtime_error.
  explicit Ruleset(Rights governed);

  /// For a file, or all beneath a folder. False if there is none. It does not allocate.
  bool grant(const char* path, Rights rights) const;
  /// Puts this process under the rules. It does not allocate.
  [[nodiscard]] long enforce() const;

 private:
  Rights governed_;
  Descriptor rules_;
};

/// Rules that grant everything but a layout's targets, for where there are no namespaces.
///
/// Landlock can only grant, and a right on a folder holds for all beneath it. So in each folder on the way to
/// a target the present entries are granted one by one, and none can be added.
class Exclusions {
 public:
  /// `home` is a folder within the state folder that stays open, or empty. Throws std::runtime_error.
  Exclusions(const Layout& layout, const std::string& home);

  /// Rules cannot be changed, so this throws std::runtime_error if they grant any target of `layout`.
  void check(const Layout& layout) const;

  Ruleset rules{Ruleset::kRead | Ruleset::kWrite};

 private:
  void grant_around(const Layout& layout, const std::string& path, Ruleset::Rights most);

  std::map<FileId, Ruleset::Rights> granted_;
};

}  // namespace callgate::os
