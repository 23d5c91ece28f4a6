#pragma once

#include "callgate/catalog/tool.h"
#include "callgate/json/value.h"

namespace callgate::catalog {

/// Finds how untrusted content could come in through a tool, and data go out. The tool has its category.
void trace_flow(Tool& tool, json::Value definition, bool takes_code);

}  // namespace callgate::catalog
