#pragma once

#include <vector>

#include "callgate/cli/command.h"
#include "callgate/gate/live_counter.h"
#include "callgate/gate/marks.h"

/// What the commands that use stored state have in common.
namespace callgate::cli {

using gate::LiveCounter;

/// Those that --caller selects. --server selects by the server that last left the mark.
std::vector<gate::StoredMark> list_marks(store::Store* store, const Arguments& arguments);

std::vector<FlagGroup> stored_state_flags(std::vector<Flag> own);

/// Those that --server and --caller select, in the order of their keys. `store` may be null.
std::vector<LiveCounter> list_counters(store::Store* store, const Arguments& arguments);

}  // namespace callgate::cli
