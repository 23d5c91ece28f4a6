#pragma once

#include <string>

#include "callgate/insight/history.h"

namespace callgate::insight {

/// The narrowest sensible policy that admits the calls that ran, as YAML with the evidence in comments.
/// Throws std::runtime_error.
std::string learn(const Selection& selection);

}  // namespace callgate::insight
