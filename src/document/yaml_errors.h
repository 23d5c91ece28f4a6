#pragma once

#include <yaml-cpp/exceptions.h>

#include <string_view>

#include "callgate/document/diagnostics.h"

namespace callgate::document {

/// Says what is wrong in the writer's terms, and at the line to mend, which may lie before the parser's.
void report_syntax_error(std::string_view text, const YAML::Exception& error, Report& report);

}  // namespace callgate::document
