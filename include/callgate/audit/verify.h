#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "callgate/audit/files.h"

namespace callgate::audit {

struct Expected {
  std::string key;
  /// With a key: accept chains that were written without one, which anyone could have written.
  bool allow_unkeyed = false;
  /// Records that must be there, as reported in the operator's log.
  std::vector<Head> heads;
};

struct Verdict {
  /// The first thing that is wrong, with its place. Empty if nothing is.
  std::string fault;
  std::vector<std::string> notes;
  std::uint64_t records = 0;
  std::size_t chains = 0;
  /// Chains without a `stop`: their process is running or was killed, or their end was cut.
  std::size_t open_chains = 0;
  std::optional<Head> latest;
};

/// False if the folder's latest chain is keyed, and not by `key`. A chain added then would keep the log from
/// verifying.
bool key_fits(const std::string& folder, const std::string& key);

/// Reads each file once. Throws std::runtime_error if one cannot be read.
Verdict verify(const std::string& folder, const Expected& expected);

}  // namespace callgate::audit
