#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/approval/request.h"
#include "callgate/cli/command.h"
#include "callgate/config/readers.h"

/// Groups of flags that several commands share, and what reads those that no config file has.
namespace callgate::cli {

using config::StoreUse;

Flag policy_flag();
std::string policy_path(const Arguments& arguments);
/// Prints the diagnostics, and throws if any is a mistake.
config::PolicyPtr load_policy(const Arguments& arguments);

Flag ca_file_flag();
FlagGroup upstream_flags();
/// The command after `--`, or else the URL.
upstream::Settings read_upstream(const Arguments& arguments);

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

/// In place, so that a file keeps its owner and mode.
void write_text(const std::string& path, std::string_view text);

using approval::kLongestNote;
std::string read_note(const Arguments& arguments);

}  // namespace callgate::cli
