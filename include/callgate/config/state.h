#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/audit/log.h"
#include "callgate/config/values.h"
#include "callgate/store/store.h"

/// Where callgate keeps things: the store, and the audit log.
namespace callgate::config {

/// Empty if this user has no home folder.
std::string usual_state_dir();
std::string state_dir(const Values& values);

struct State {
  /// The database's folder, unless the store is Redis.
  std::string folder;
  std::optional<store::RedisAddress> redis;
  store::Settings settings;

  /// Which store it is, with no secret.
  [[nodiscard]] std::string describe() const;
};
State read_state(const Values& values);

enum class StoreUse : std::uint8_t { serve, change, inspect, judge };
/// To inspect or judge, no database is created, and the result is null if there is none.
std::unique_ptr<store::Store> open_store(const State& state, StoreUse use);

std::string audit_folder(const Values& values);
std::string read_audit_key(const Values& values);
/// It leaves out the key of arguments, whose loading may create a file.
audit::Settings read_audit(const Values& values, bool on_stdio);
std::string load_arguments_key(const std::string& state_dir);
json::Members start_record(std::string_view command);

}  // namespace callgate::config
