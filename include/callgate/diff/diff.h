// What two policies mean differently. A demand of the old one counts as kept only if that is proved, so no
// widening is missed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "callgate/json/tree.h"
#include "callgate/policy/policy.h"

namespace callgate::diff {

/// A request, in the terms of a test case. What is empty does not matter.
struct Call {
  /// `tool`, `resource`, `embedded_resource`, `prompt` or `method`.
  std::string_view kind = "tool";
  std::string name;
  /// These two are JSON text.
  std::string args = "{}";
  std::string claims;
  std::string caller;
  std::string session;
  std::vector<std::string> roles;
  std::vector<std::string> marks;
  /// An untrusted text that the caller has read.
  std::string read;
  std::optional<Time> at;
  /// What counters hold, by their `state.` paths.
  std::map<std::string, Amount> counts;
  /// How the server describes the tool.
  std::optional<policy::Definition> definition;
  std::uint64_t times = 1;

  [[nodiscard]] json::Tree to_json() const;
};

/// A call that two policies treat differently, which running both has confirmed.
struct Example {
  Call call;
  /// Calls that come first, and that both admit.
  std::vector<Call> earlier;
  /// What the stricter policy does with it, and what the other does.
  std::string strictly;
  std::string loosely;

  /// The call and its circumstances, on one line.
  [[nodiscard]] std::string describe() const;
};

/// Something that one policy demands and the other may not.
struct Change {
  std::string rule;
  /// `FILE:LINE`, in the stricter policy.
  std::string place;
  std::string demand;
  /// The names and patterns that it touches.
  std::vector<std::string> tools;
  std::optional<Example> example;
  bool is_about_marks = false;
};

struct Diff {
  /// Each has an example.
  std::vector<Change> wider;
  std::vector<Change> narrower;
  /// What could be neither proved to hold still, nor shown not to.
  std::vector<Change> unknown;

  static Diff of(const policy::Policy& before, const policy::Policy& after);

  [[nodiscard]] bool is_safe() const { return wider.empty() && unknown.empty(); }
  [[nodiscard]] json::Tree to_json() const;
};

}  // namespace callgate::diff
