#pragma once

#include <span>
#include <string>
#include <vector>

#include "callgate/store/operations.h"

namespace callgate::approval {

/// A few of each request's values, as `path: value`. They are enough to tell it from the others for the same
/// tool, however deep in their arguments they differ.
std::vector<std::vector<std::string>> previews_of(std::span<const store::Approval> requests);

}  // namespace callgate::approval
