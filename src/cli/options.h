#pragma once

#include <string>
#include <string_view>

#include "callgate/approval/request.h"
#include "callgate/cli/command.h"
#include "callgate/config/readers.h"

/// Groups of flags that several commands share, and what reads those that no config file has.
namespace callgate::cli {

inline const Flag kPolicyFlag{"config", "FILE", "The policy, in YAML or JSON", Flag::Kind::single,
                              "-c,--policy"};
std::string policy_path(const Arguments& arguments);
/// Prints the diagnostics, and throws if any is a mistake.
config::PolicyPtr load_policy(const Arguments& arguments);

inline const Flag kCaFileFlag{"ca-file", "FILE", "More certificate authorities to trust, in PEM"};
FlagGroup egress_flags();
FlagGroup upstream_flags();
FlagGroup sandbox_flags();
/// The command after `--`, or else the URL.
upstream::Settings read_upstream(const Arguments& arguments);

/// It writes in place, so that a file keeps its owner and mode.
void write_text(const std::string& path, std::string_view text);

using approval::kLongestNote;
std::string read_note(const Arguments& arguments);

/// --since and --until are for the commands that read the audit log.
inline const Flag kSinceFlag{"since", "TIME", "From this time, or this long ago"};
inline const Flag kUntilFlag{"until", "TIME", "Before this time, or this long ago"};

/// These give a time in the audit log's format, so that it compares with a record's as text.
std::string read_since(const Arguments& arguments);
std::string read_until(const Arguments& arguments);

}  // namespace callgate::cli
