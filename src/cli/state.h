#pragma once

#include <memory>
#include <string>
#include <vector>

#include "callgate/cli/command.h"
#include "callgate/config/state.h"

/// How commands reach the store and the audit log.
namespace callgate::cli {

using config::StoreUse;

FlagGroup state_flags(const std::vector<Flag>& more);
/// For a command that uses what a proxy has stored.
FlagGroup borrowed_state_flags();
std::unique_ptr<store::Store> open_store(const Arguments& arguments, StoreUse use);
/// For a change that would go unnoticed if it went to the wrong place.
std::unique_ptr<store::Store> open_store_in_use(const Arguments& arguments);
void warn_of_no_state();

/// Refuses one that --server-config lacks, if that is given.
void check_server_name(const Arguments& arguments, const std::string& name);

Flag audit_key_flag();
/// Throws if record_act() lacks the log's key. What only takes rights away goes ahead without asking.
void check_recordable(const Arguments& arguments);
/// Writes a chain of its own for what a command has done.
void record_act(const Arguments& arguments, const json::Members& record);

}  // namespace callgate::cli
