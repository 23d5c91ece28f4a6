// Making up calls, and running them.
#pragma once

#include <optional>

#include "callgate/diff/diff.h"
#include "callgate/policy/decide.h"
#include "callgate/policy/sections.h"
#include "solver.h"

namespace callgate::diff {

/// A Monday noon, as in a policy's tests.
Time usual_time();

/// `start` with arguments, a caller and a time that are likely to satisfy the model. Where it matters what
/// the caller has read, there are several.
std::vector<Call> calls_for(const Model& model, const Call& start);

/// One call under one policy.
class Simulation {
 public:
  Simulation(const policy::Policy& policy, const Call& call);

  /// A call that waits for a person counts.
  [[nodiscard]] bool admits() const { return !decision.refusal; }
  /// `allowed`, `pending`, or the code of its refusal.
  [[nodiscard]] std::string outcome() const;

  policy::Decision decision;
};

/// An example, if only `loose` admits the call.
std::optional<Example> if_only_admitted_by(const policy::Policy& loose, const policy::Policy& strict,
                                           const Call& call);

}  // namespace callgate::diff
