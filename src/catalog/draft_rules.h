#pragma once

#include <string>

#include "callgate/catalog/tool.h"

namespace callgate::catalog {

/// The lines of a tool's entry that follow its results, keep it from secret files, and ask before it sends
/// data somewhere new.
std::string draft_rules(const Tool& tool);

}  // namespace callgate::catalog
