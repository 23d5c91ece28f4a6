#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/os/protected.h"
#include "callgate/policy/load.h"

namespace callgate::config {

using PolicyPtr = std::shared_ptr<const policy::Policy>;

/// Reads the files of one load and remembers them, so that a change to any can be noticed.
class Files {
 public:
  /// Policies that are loaded from now on share budgets by their paths from this folder.
  std::string config_folder;
  /// A secret that is missing is no mistake, but is noted in `missing_secrets`. Such a config must never be
  /// served.
  bool allows_missing_secrets = false;
  std::vector<document::Diagnostic> missing_secrets;

  /// These throw std::runtime_error.
  std::string read(const std::string& path);
  std::string read_secret(const std::string& path);
  policy::Loaded load_policy(const std::string& path, bool all_in_shadow = false);
  /// Remembers a file that a library will read. Returns a hash of its content, or nothing if it is
  /// unreadable.
  std::string watch(const std::string& path);

  /// Says that a file that was read holds secrets. For those that are read later, `path` has a `*`.
  void hide(const std::string& path) { secrets_.insert(path); }
  /// Adds all that was read.
  void protect(os::ProtectedPaths& paths) const;

  [[nodiscard]] const std::set<std::string>& paths() const { return paths_; }
  /// One hash covers all that was read.
  [[nodiscard]] const std::string& content_hash() const { return content_hash_; }
  /// Changes when any of the files does, or one that was missing appears. Empty if one is a pipe, which
  /// cannot be read twice.
  [[nodiscard]] std::string stamp() const;

 private:
  std::string note(std::string content);

  std::set<std::string> paths_;
  std::set<std::string> secrets_;
  std::string content_hash_;
  /// By path and mode, so that servers that name one policy share it.
  std::map<std::pair<std::string, bool>, policy::Loaded> policies_;
};

/// Prints them, and throws if any is a mistake. `what` is "the policy" or the like.
void show_or_throw(const std::vector<document::Diagnostic>& diagnostics, std::string_view what);
PolicyPtr load_policy_or_throw(const std::string& path, Files& files, bool all_in_shadow = false);

}  // namespace callgate::config
