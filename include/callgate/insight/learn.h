#pragma once

#include <string>

#include "callgate/insight/history.h"
#include "callgate/policy/amend.h"

namespace callgate::insight {

/// The narrowest sensible policy that admits the calls that ran, as YAML with the evidence in comments.
/// Throws std::runtime_error.
std::string learn(const Selection& selection);
/// The text of `start`, with all its rules and comments, made narrower in the same way.
std::string learn(const Selection& selection, const policy::Revision& start, const policy::Loading& loading);

}  // namespace callgate::insight
