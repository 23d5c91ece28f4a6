#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "callgate/policy/policy.h"

namespace callgate::insight {

/// What is known beyond one policy.
struct Surroundings {
  /// All that any server's or grant's policy leaves.
  std::optional<std::set<std::string>> marks;
  /// All that any caller has.
  std::optional<std::set<std::string>> roles;
};

/// Suggests the known word that `word` may be a misspelling of, or else gives `remedy`.
std::string nearest_or(std::string_view word, std::span<const std::string_view> known,
                       std::string_view remedy);

void add_marks_set_by(const policy::Policy& policy, std::set<std::string>& marks);
void lint_roles(const std::vector<std::string>& roles, document::Place place, const Surroundings& around,
                document::Report& report);

/// Warnings for what loads, but is unlikely to be meant.
std::vector<document::Diagnostic> lint(const policy::Policy& policy, Surroundings around = {});

}  // namespace callgate::insight
