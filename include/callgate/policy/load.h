#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/document/diagnostics.h"
#include "callgate/policy/policy.h"

namespace callgate::policy {

/// The main file counts too.
inline constexpr std::size_t kMostFiles = 64;

/// For a draft from somebody who may not change the policy: how many RE2 instructions its patterns may come
/// to. One as short as `\pL{100}` takes over 100,000.
inline constexpr std::size_t kLargestDraftRegexes = 4'000'000;

struct Loaded {
  std::shared_ptr<const Policy> policy;  ///< null if there is any mistake
  std::vector<document::Diagnostic> diagnostics;
};

/// Gives an included file's bytes, or throws std::runtime_error.
using ReadFile = std::function<std::string(const std::string& path)>;

struct Loading {
  /// Without it, no other file can be read.
  ReadFile read_included;
  /// Who has this policy, such as a grant. It gets counters apart from those of the server's policy.
  std::string owner;
  bool all_in_shadow = false;
  std::size_t largest_regexes = SIZE_MAX;
  /// Resolves links in the folders that path rules name.
  FollowLinks follow_links;
  /// Under `serve`, servers share the budgets of a file that has the same path from this absolute one.
  std::string config_folder;
};

/// Compiles a policy file and those that it includes. `file` names it in diagnostics.
Loaded load(const std::string& file, std::string_view bytes, const Loading& loading = {});

}  // namespace callgate::policy
