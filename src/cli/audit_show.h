#pragma once

#include <string>

#include "callgate/cli/command.h"

namespace callgate::cli {

FlagGroup audit_show_flags();
int show_audit(const Arguments& arguments, const std::string& folder);

}  // namespace callgate::cli
