#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "callgate/identity/caller.h"
#include "callgate/insight/history.h"
#include "callgate/json/tree.h"
#include "callgate/policy/policy.h"

namespace callgate::insight {

/// How a policy would have dealt with past calls.
struct Replay {
  /// Calls with the same fate.
  struct Group {
    static constexpr std::size_t kMostSubjects = 100;

    std::uint64_t calls = 0;
    /// The calls to each tool, resource or prompt. Beyond kMostSubjects, they count only in `calls`.
    std::map<std::string, std::uint64_t> subjects;
    /// The decision id and time of the first.
    std::string example;
    Time first;
  };
  struct Change {
    /// The rule that would refuse the call, or the one that did if the call would now pass.
    std::string rule;
    std::string was;
    std::string would_be;
    std::string code;

    auto operator<=>(const Change&) const = default;
  };

  std::string server;
  std::uint64_t calls = 0;
  std::uint64_t unchanged = 0;
  std::map<Change, Group> changes;
  /// The key says what the log lacks, such as the path of a value.
  std::map<std::string, Group> unjudged;

  [[nodiscard]] json::Tree to_json() const;
};

/// Gives the policy of each grant that has one, by its caller's id. It is called only if a grant has called.
using LoadGrantPolicies = std::function<std::map<std::string, std::shared_ptr<const policy::Policy>>()>;

/// Throws std::runtime_error.
Replay replay(const policy::Policy& policy, const Selection& selection,
              const LoadGrantPolicies& load_grant_policies);

}  // namespace callgate::insight
