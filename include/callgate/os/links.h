#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Following symbolic links, also those that lead to nothing yet.
namespace callgate::os {

struct Lookup {
  static constexpr std::size_t kMostEntries = 256;

  /// `path` is absolute.
  explicit Lookup(const std::string& path);

  /// Each directory entry on the way, by its real path, up to the first that is missing.
  std::vector<std::string> entries;
  /// What the whole path became at each link.
  std::vector<std::string> aliases;
  std::string real = "/";
  bool exists = true;
  /// False if the way is too long, goes round, or depends on the process that asks.
  bool is_certain = true;
};

/// The other paths that `path` stands for through links. Nothing, if they cannot be told. One that is
/// relative is tried from each of `folders`.
std::optional<std::vector<std::string>> aliases_of(std::string_view path,
                                                   const std::vector<std::string>& folders = {});

/// Puts the home folder in place of a leading `~/`.
std::string expand_home(std::string_view path);

/// Whether `path` is `folder` or lies beneath it. Both are real paths.
bool is_within(std::string_view path, std::string_view folder);

}  // namespace callgate::os
