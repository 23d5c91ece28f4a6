#pragma once

#include <vector>

#include "callgate/cli/command.h"

namespace callgate::cli {

/// The first is the one that runs without a name.
std::vector<Command> all_commands();

Command guard_command();
Command wrap_command();
Command unwrap_command();
Command console_command();
Command serve_command();
Command grants_command();
Command connections_command();
Command login_command();
Command logout_command();
Command validate_command();
Command check_command();
Command test_command();
Command diff_command();
Command access_command();
Command approvals_command();
Command pause_command();
Command resume_command();
Command audit_command();
Command status_command();
Command reset_command();
Command scan_command();
Command pin_command();
Command learn_command();
Command replay_command();
Command reload_command();
Command health_command();
Command manual_command();
Command completions_command();

}  // namespace callgate::cli
