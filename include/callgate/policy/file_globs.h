#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/policy/truth.h"

namespace callgate::policy {

/// Gives the other paths that one stands for through links, or nothing if they cannot be told.
using FollowLinks = std::function<std::optional<std::vector<std::string>>(std::string_view path)>;

/// An absolute pattern as it reads once the links before its first `*` are followed.
std::vector<std::string> pattern_aliases(std::string_view pattern, const FollowLinks& follow);

/// The value of `path_in`.
class FileGlobs {
 public:
  static constexpr std::size_t kLongestPath = 32768;

  /// What is wrong with `glob`, or empty if it was added.
  std::string_view add(std::string_view glob, const FollowLinks& follow = {});
  /// Adds `secrets`, the usual places of credentials less their public twins, or `startup`, the files that
  /// are run later. False if `name` is neither.
  bool add_set(std::string_view name);
  /// Without `follow`, the path is resolved as text alone.
  [[nodiscard]] Truth match(std::string_view path, bool ignore_case, const FollowLinks& follow = {}) const;

 private:
  struct Glob {
    bool absolute;
    std::vector<std::string> segments;
    std::vector<std::string> folded;
    /// It is another glob, with the links in its fixed start followed when the policy was loaded.
    bool is_alias = false;
    /// It spares examples and public keys.
    bool is_of_set = false;
    bool is_of_secrets = false;
  };
  [[nodiscard]] Truth match_text(std::string_view path, bool ignore_case, bool with_aliases) const;

  std::vector<Glob> globs_;
};

}  // namespace callgate::policy
