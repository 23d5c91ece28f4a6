#include "state.h"

#include <fmt/format.h>

#include <stdexcept>

#include "callgate/audit/verify.h"
#include "installed.h"
#include "options.h"

namespace callgate::cli {
namespace {

bool has_key_of_log(const Arguments& arguments) {
  return audit::key_fits(config::audit_folder(arguments), config::read_audit_key(arguments));
}

/// Whether --server or --caller, as `flag` says, is absent or has this value.
bool selects(const Arguments& arguments, std::string_view flag, const std::string& value) {
  return arguments.text(flag, value) == value;
}

}  // namespace

FlagGroup state_flags(const std::vector<Flag>& more) {
  FlagGroup group{"State",
                  {{"state-dir", "DIR", "Where state is kept [$XDG_STATE_HOME/callgate]"},
                   {"state-dsn", "URL", "Share counters between machines: redis:// or rediss://"},
                   {"state-prefix", "TEXT", "Begins every key, to keep deployments apart in one store"},
                   {"state-timeout", "TIME", "The longest wait for the store [2s]"}}};
  group.flags.insert(group.flags.end(), more.begin(), more.end());
  return group;
}

FlagGroup borrowed_state_flags() {
  return state_flags({kCaFileFlag,
                      kAuditKeyFlag,
                      {"server-config", "CONFIG", "Take all of these from the config of `serve`"}});
}

std::unique_ptr<store::Store> open_store(const Arguments& arguments, StoreUse use) {
  const config::State state = config::read_state(arguments);
  if (!state.redis) become_owner_of_state(arguments);
  // On a full disk, SQLite may need room even to be read.
  audit::Reserve(config::audit_folder(arguments)).release_if_needed();
  return config::open_store(state, use);
}

std::unique_ptr<store::Store> open_store_in_use(const Arguments& arguments) {
  if (auto store = open_store(arguments, StoreUse::inspect)) return store;
  if (!arguments.has("server-config")) warn_of_no_state();
  return open_store(arguments, StoreUse::change);
}

void warn_of_no_state() {
  fmt::print(stderr, "callgate: no proxy has kept state there yet; check --state-dir or --state-dsn\n");
}

std::shared_ptr<const config::Config> load_server_config(const Arguments& arguments) {
  config::Files files;
  files.allows_missing_secrets = true;
  auto [config, diagnostics] = config::load(
      arguments.required("server-config", "the config of `serve` is needed; give --server-config FILE"),
      files);
  if (!config) config::show_or_throw(diagnostics, "the config");
  return config;
}

void check_server_name(const Arguments& arguments, const std::string& name) {
  const auto& known = arguments.server_names;
  if (arguments.has("server-config") && !text::is_among(name, known))
    arguments.refuse("server", "one of the config's: " + text::join(known, ", "), name);
}

void check_recordable(const Arguments& arguments) {
  if (!has_key_of_log(arguments))
    throw std::runtime_error(
        "the audit log has another key, so nothing was done; give the proxy's --audit-key-file");
}

void record_act(const Arguments& arguments, const json::Members& record) {
  if (!has_key_of_log(arguments)) {
    fmt::print(
        stderr,
        "callgate: that is done, but is not in the audit log, for lack of the proxy's --audit-key-file\n");
    return;
  }
  become_owner_of_state(arguments);
  audit::Log log(
      {.folder = config::audit_folder(arguments), .key = config::read_audit_key(arguments), .sync = true},
      config::start_record(arguments.command_name));
  if (!log.append(record).empty())
    fmt::print(stderr, "callgate: that is done, but is not in the audit log\n");
}

std::vector<FlagGroup> stored_state_flags(std::vector<Flag> own) {
  own.push_back({"server", "NAME", "Only this server's"});
  own.push_back({"caller", "NAME", "Only this caller's"});
  return {{"Options", std::move(own)}, borrowed_state_flags()};
}

std::vector<gate::StoredMark> list_marks(store::Store* store, const Arguments& arguments) {
  auto marks = store != nullptr ? gate::StoredMark::list(*store) : std::vector<gate::StoredMark>();
  std::erase_if(marks, [&arguments](const gate::StoredMark& mark) {
    return !selects(arguments, "caller", mark.caller) || !selects(arguments, "server", mark.server);
  });
  return marks;
}

std::vector<LiveCounter> list_counters(store::Store* store, const Arguments& arguments) {
  auto counters = store != nullptr ? LiveCounter::list(*store) : std::vector<LiveCounter>();
  std::erase_if(counters, [&arguments](const LiveCounter& counter) {
    const std::string& server = counter.key.server;
    return (server != gate::CounterKey::kEveryServer && !selects(arguments, "server", server)) ||
           !selects(arguments, "caller", counter.record.caller);
  });
  return counters;
}

std::vector<gate::StoredMemory> list_memories(store::Store* store, const Arguments& arguments) {
  auto memories = store != nullptr ? gate::StoredMemory::list(*store) : std::vector<gate::StoredMemory>();
  std::erase_if(memories,
                [&arguments](const auto& memory) { return !selects(arguments, "caller", memory.caller); });
  return memories;
}

std::vector<approval::Standing> list_standing(store::Store* store, const Arguments& arguments) {
  auto all = store != nullptr ? approval::Standing::list(*store) : std::vector<approval::Standing>();
  std::erase_if(all, [&arguments](const approval::Standing& each) {
    return !selects(arguments, "caller", each.caller) || !selects(arguments, "server", each.server);
  });
  return all;
}

}  // namespace callgate::cli
