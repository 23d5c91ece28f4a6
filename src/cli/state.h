#pragma once

#include <memory>
#include <string>
#include <vector>

#include "callgate/approval/standing.h"
#include "callgate/cli/command.h"
#include "callgate/config/config.h"
#include "callgate/config/state.h"
#include "callgate/gate/live_counter.h"
#include "callgate/gate/marks.h"
#include "callgate/gate/stored_memory.h"

/// How commands reach the store and the audit log.
namespace callgate::cli {

using config::StoreUse;

FlagGroup state_flags(const std::vector<Flag>& more);
/// A command has these flags if it uses what a proxy has stored.
FlagGroup borrowed_state_flags();
std::unique_ptr<store::Store> open_store(const Arguments& arguments, StoreUse use);
/// It warns if no proxy uses the store, since a change to the wrong one would go unnoticed.
std::unique_ptr<store::Store> open_store_in_use(const Arguments& arguments);
void warn_of_no_state();

/// Loads --server-config, less any secrets that are missing. Throws if it has mistakes.
std::shared_ptr<const config::Config> load_server_config(const Arguments& arguments);

/// Refuses one that --server-config lacks, if that is given.
void check_server_name(const Arguments& arguments, const std::string& name);

inline const Flag kAuditKeyFlag{"audit-key-file", "FILE",
                                "Holds the secret that keys the audit log's hashes"};
/// Throws if record_act() lacks the log's key. What only takes rights away goes ahead without asking.
void check_recordable(const Arguments& arguments);
/// Writes a chain of its own for what a command has done.
void record_act(const Arguments& arguments, const json::Members& record);

using gate::LiveCounter;

/// Those that --caller selects. --server selects by the server that last left the mark.
std::vector<gate::StoredMark> list_marks(store::Store* store, const Arguments& arguments);

/// Those that --caller selects.
std::vector<gate::StoredMemory> list_memories(store::Store* store, const Arguments& arguments);
/// Those that --server and --caller select.
std::vector<approval::Standing> list_standing(store::Store* store, const Arguments& arguments);

std::vector<FlagGroup> stored_state_flags(std::vector<Flag> own);

/// Those that --server and --caller select, in the order of their keys. `store` may be null.
std::vector<LiveCounter> list_counters(store::Store* store, const Arguments& arguments);

}  // namespace callgate::cli
