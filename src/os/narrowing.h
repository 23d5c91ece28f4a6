#pragma once

#include <linux/filter.h>

#include <vector>

#include "callgate/os/spawn.h"
#include "landlock.h"

/// What a command's own `sandbox` takes away.
namespace callgate::os {

/// `program` is the file that it runs. Throws std::runtime_error.
Ruleset narrowing_rules(const Sandbox& sandbox, const std::string& program);

/// A seccomp filter that leaves only the sockets that stay on this machine. Throws std::runtime_error.
std::vector<sock_filter> no_network_filter();

}  // namespace callgate::os
