#include "callgate/config/state.h"

#include <unistd.h>

#include <filesystem>
#include <stdexcept>
#include <utility>
#include <vector>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/config/readers.h"
#include "callgate/identity/key_file.h"
#include "callgate/os/log.h"
#include "callgate/os/secrets.h"

namespace callgate::config {
namespace {

/// Messages never quote it, as it may hold a password.
std::optional<store::RedisAddress> read_dsn(const Values& values) {
  auto address = store::RedisAddress::parse(values.secret_url("state-dsn"));
  if (!address) {
    values.complain(
        "state-dsn",
        values.label("state-dsn") +
            " is not of the form redis[s]://[USER:PASSWORD@]HOST[:PORT][,…][/DATABASE][?replicas=N], or the "
            "same with +sentinel after the scheme and /NAME after the hosts; "
            "write special characters in a password as %40 and the like");
  } else if (address->wants_tls()) {
    values.attempt("ca-file", [&values, &hosts = address->hosts] {
      const auto tls = std::make_shared<net::TlsContext>(read_common_egress(values).tls);
      for (net::Destination& host : hosts) host.tls = tls;
    });
  }
  return address;
}

/// A comma within brackets belongs to its path.
std::vector<std::string> split_paths(std::string_view list) {
  std::vector<std::string> paths(1);
  bool in_brackets = false;
  for (const char c : list) {
    in_brackets = c == '[' || (in_brackets && c != ']');
    if (c == ',' && !in_brackets) {
      paths.emplace_back();
    } else {
      paths.back() += c;
    }
  }
  return paths;
}

void read_recorded_arguments(const Values& values, audit::Settings& settings) {
  const std::string choice = text::join(values.all("audit-arguments"), ",");
  settings.all_arguments = text::iequals(choice, "full");
  if (!values.has("audit-arguments") || settings.all_arguments || text::iequals(choice, "keys")) return;
  for (const std::string& written : split_paths(choice)) {
    std::string mistake;
    auto path = policy::Path::parse(text::trim(written), mistake);
    if (path && path->root == policy::Path::Root::args) {
      settings.argument_paths.push_back(std::move(*path));
    } else {
      values.refuse("audit-arguments", "keys, full, or paths such as args.amount,args.to", written);
    }
  }
}

}  // namespace

std::string state_dir(const Values& values) {
  if (values.has("state-dir")) return values.text("state-dir");
  if (std::string usual = usual_state_dir(); !usual.empty()) return usual;
  values.complain("state-dir", fmt::format("this user has no home folder to keep state in; give {}",
                                           values.is_file() ? "state.dir" : "--state-dir"));
  return {};
}

std::string State::describe() const {
  const std::string place = redis ? fmt::format("{}/{}{}{}", redis->origin, redis->primary,
                                                redis->primary.empty() ? "" : "/", redis->database)
                                  : store::database_path(folder);
  return settings.prefix.empty() ? place : fmt::format("{} under the prefix {}", place, settings.prefix);
}

State read_state(const Values& values) {
  State state{
      .settings = {values.text("state-prefix"), values.duration("state-timeout", store::Settings().timeout)}};
  if (values.has("state-dsn")) {
    state.redis = read_dsn(values);
  } else {
    state.folder = state_dir(values);
  }
  return state;
}

std::unique_ptr<store::Store> open_store(const State& state, StoreUse use) {
  if (state.redis) return store::open_redis(*state.redis, state.settings);
  if (use >= StoreUse::inspect && !std::filesystem::exists(store::database_path(state.folder)))
    return nullptr;
  auto store = store::open_sqlite(state.folder, state.settings);
  // Memories of results are coded with it too.
  if (use == StoreUse::serve ||
      (use == StoreUse::judge && std::filesystem::exists(state.folder + "/session.key")))
    store->adopt_session_key(identity::load_key(state.folder, "session", "which ends all open sessions"));
  return store;
}

std::string audit_folder(const Values& values) {
  return state_dir(values) + "/audit";
}

std::string read_audit_key(const Values& values) {
  if (values.has("audit-key")) return values.text("audit-key");
  return values.has("audit-key-file") ? os::read_secret(values.text("audit-key-file")) : "";
}

audit::Settings read_audit(const Values& values, bool on_stdio) {
  audit::Settings settings{.folder = audit_folder(values)};
  values.attempt("audit-key-file", [&] { settings.key = read_audit_key(values); });
  read_recorded_arguments(values, settings);
  const std::string results = values.choice("audit-results", {"none", "errors", "full"});
  if (results == "errors" || results == "full")
    settings.results = results == "full" ? audit::Results::full : audit::Results::errors;
  settings.rotate_at = values.size("audit-rotate", settings.rotate_at);
  settings.keep_days = values.number("audit-keep-days", 0, 1, 3650);
  settings.sync = values.toggle("audit-sync");
  const std::string also = values.choice("audit-also", {"stdout", "syslog"});
  if (also == "stdout" && on_stdio)
    values.complain("audit-also",
                    "--audit-also stdout would mix with the protocol on stdio; use syslog, or --listen");
  if (!also.empty()) settings.also = also == "stdout" ? audit::Also::standard_output : audit::Also::syslog;
  return settings;
}

std::string load_arguments_key(const std::string& state_dir) {
  try {
    return identity::load_key(state_dir, "arguments", "after which equal arguments have other hashes");
  } catch (const std::runtime_error& error) {
    log::warn("this run's hashes of arguments will not compare with others: {}", error.what());
    return crypto::random_bytes(identity::kKeySize);
  }
}

json::Members start_record(std::string_view command) {
  return json::Members().text("command", command).text("version", CALLGATE_VERSION).number("pid", getpid());
}

}  // namespace callgate::config
