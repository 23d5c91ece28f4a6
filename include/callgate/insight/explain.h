#pragma once

#include <string>
#include <vector>

#include "callgate/json/value.h"
#include "callgate/policy/decide.h"

namespace callgate::insight {

/// Why a recorded decision was what it was.
struct Explanation {
  std::string why;
  std::vector<policy::Step> steps;
  /// What the steps leave out, or why there are none.
  std::string note;

  /// `in_force` is the server's present policy, and `narrowing` that of the caller's grant. Either may be
  /// null, and the steps point into both.
  static Explanation of(json::Value record, const policy::Policy* in_force,
                        const std::shared_ptr<const policy::Policy>& narrowing);
};

}  // namespace callgate::insight
