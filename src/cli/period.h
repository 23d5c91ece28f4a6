#pragma once

#include <string>

#include "callgate/cli/command.h"

/// --since and --until, for the commands that read the audit log.
namespace callgate::cli {

Flag since_flag();
Flag until_flag();

/// As records have their times, so that the two compare as text.
std::string read_since(const Arguments& arguments);
std::string read_until(const Arguments& arguments);

}  // namespace callgate::cli
