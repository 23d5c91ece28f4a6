#pragma once

#include "callgate/policy/decide.h"

/// Which entries of a file a tool's name meets, and whether that lets it be seen.
namespace callgate::policy {

/// The entries come in the order in which their rules run.
std::vector<const ToolEntry*> entries_for(const File& file, std::string_view tool);

struct Listing {
  std::optional<Code> refused;
  std::string rule;
  document::Place place;
  /// For the policy's author: the agent is not told what a name resembles.
  std::string_view why;
};

/// `entries` is what entries_for() gave.
Listing check_listing(const File& file, std::span<const ToolEntry* const> entries, std::string_view tool,
                      const Caller& caller);

/// Checks the listing for a caller who has every role that the entries name.
Listing check_listing_for_any_role(const File& file, std::span<const ToolEntry* const> entries,
                                   std::string_view tool);
Step listing_step(const File& file, std::span<const ToolEntry* const> entries, const Listing& listing);

}  // namespace callgate::policy
