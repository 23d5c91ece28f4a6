#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "callgate/config/values.h"

namespace callgate::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;
inline constexpr int kWrongUsage = 2;

using config::UsageError;

struct Flag {
  enum class Kind : std::uint8_t { single, repeated, toggle, positional };

  /// Without dashes. It is also the environment variable, as CALLGATE_STATE_DIR for `state-dir`.
  std::string name;
  std::string placeholder;
  std::string help;
  Kind kind = Kind::single;
  std::string aliases;  ///< as "-c,--policy"
  /// A positional one that takes any number of words.
  bool is_list = false;

  /// As "-c,--policy,--config", or the bare name of a positional one.
  [[nodiscard]] std::string all_names() const;
};

struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;
};

/// What was given for a command's flags.
struct Arguments : config::Values {
  std::string command_name;
  /// The words after `--`.
  std::vector<std::string> command;
  /// These are the servers that --server-config has.
  std::vector<std::string> server_names;
};

struct Command {
  std::string name;  ///< empty for the one that runs without a name
  std::string summary;
  std::vector<FlagGroup> groups;
  std::function<int(const Arguments&)> run;
  /// The words after `--` are a server's command. Elsewhere they are positional.
  bool runs_servers = false;
  /// Its --server-config is not always the way to a store.
  bool finds_state_itself = false;

  /// Returns the flags of all its groups.
  [[nodiscard]] std::vector<Flag> flags() const;
};

/// Runs the command that the words name, and returns the exit status.
int run(std::vector<std::string> words);

}  // namespace callgate::cli
