#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "callgate/policy/condition.h"
#include "callgate/policy/guards.h"
#include "callgate/policy/name_index.h"

/// The model that every spelling of a policy is compiled to.
namespace callgate::policy {

enum class Action : std::uint8_t {
  pass,
  /// One of its entry's allowlist, of which a call must match at least one.
  allowlist,
  /// Ends an allowlist, and gives the reason when nothing in it matches.
  otherwise,
  deny,
  approve,
};

struct File;

struct Rule {
  std::string name;  ///< given, or else its place, as `tools.search.rules[0]`
  document::Place place;
  Action action = Action::pass;
  std::vector<Condition> guard;
  std::vector<Condition> requirements;
  std::vector<Limit> limits;
  bool checks_schema = false;
  Duration approval_timeout = std::chrono::minutes(15);
  std::vector<std::string> approvers;
  bool asks_client = false;
  std::string message;
  const File* file = nullptr;

  [[nodiscard]] bool denies_all() const { return action == Action::deny && guard.empty(); }
  [[nodiscard]] std::string describe_approvers() const {
    return approvers.empty() ? "a person" : text::join(approvers, " or ");
  }
};

/// What stands under one name or pattern in `tools`.
struct ToolEntry {
  std::string name;
  document::Place place;
  /// If there are any, the tool is hidden from callers who have none of them.
  std::vector<std::string> roles;
  std::vector<Rule> rules;
  /// The rule at which a call that matched nothing in the allowlist is refused.
  std::optional<std::size_t> allowlist_ends;
  std::vector<std::string> marks;
  provenance::Trust results = provenance::Trust::trusted;
  Redaction redact;
};

/// What a result that is not trusted leaves.
inline constexpr std::string_view kUntrustedMark = "untrusted";
inline constexpr Duration kLongestMark = std::chrono::days(365);

/// One file, which is decided on its own.
struct File {
  File() = default;
  /// Its rules point into `counters`.
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  std::string path;
  /// It is part of a grant's own policy, and not of a server's.
  bool is_of_grant = false;
  bool default_allow = false;
  document::Place default_place;
  TimeZone zone;
  NameIndex hidden;
  std::vector<document::Place> hidden_places;  ///< numbered as in `hidden`
  NameIndex listed;
  std::vector<ToolEntry> entries;  ///< numbered as in `listed`
  std::vector<ToolEntry> for_all_tools;
  std::deque<Counter> counters;

  /// It decides, charges and marks, but refuses, holds, hides and redacts nothing.
  bool shadow = false;
  Duration marks_ttl = std::chrono::hours(24);
  Section resources;
  Section prompts;
  Section methods;
  std::optional<Pins> pins;
  document::Place pins_place;
  /// The redactions of all its tools and sections together.
  Redaction every_redaction;
  /// Each of these is true if any part of the file does so.
  bool checks_schemas = false;
  bool leaves_marks = false;

  /// `FILE:LINE`.
  [[nodiscard]] std::string where(document::Place place) const {
    return path + ":" + std::to_string(place.line);
  }
};

/// Visits the rules of the file's `tools` and `all_tools`. `file` may be const or not.
template <typename AnyFile, typename Visit>
void for_each_rule(AnyFile& file, const Visit& visit) {
  for (auto* entries : {&file.entries, &file.for_all_tools}) {
    for (auto& entry : *entries) {
      for (auto& rule : entry.rules) visit(entry, rule);
    }
  }
}

/// Visits the conditions of the file's rules and of its sections.
template <typename Visit>
void for_each_condition(const File& file, const Visit& visit) {
  for_each_rule(file, [&visit](const ToolEntry& /*entry*/, const Rule& rule) {
    std::ranges::for_each(rule.guard, visit);
    std::ranges::for_each(rule.requirements, visit);
  });
  for (const Section* section : {&file.resources, &file.prompts})
    std::ranges::for_each(section->conditions, visit);
}

/// A call must pass every file: the one that was named, and then those that it includes.
struct Policy {
  std::deque<File> files;
  /// The paths of the files that it includes, and of its pins.
  std::vector<std::string> other_paths;
  /// A hash of the files' bytes, in hex.
  std::string hash;
  /// Equal for two policies that show every caller the same tools.
  std::string listing_hash;
  bool has_shadow = false;
  /// Each of these two is about the files that are enforced.
  bool denies_by_default = false;
  bool redacts = false;
  /// Some file is about more than tool calls and their arguments.
  bool has_guards = false;
};

}  // namespace callgate::policy
