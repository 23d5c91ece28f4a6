#include "options.h"

#include <fstream>
#include <string_view>

#include "callgate/audit/verify.h"
#include "callgate/os/files.h"
#include "callgate/os/secrets.h"
#include "installed.h"

namespace callgate::cli {
namespace {

/// Messages never quote a value, which may be a secret.
void add_header(upstream::Target& target, std::string_view given) {
  const auto colon = given.find(':');
  const auto name = text::trim(given.substr(0, colon));
  if (colon == std::string_view::npos || !is_header_name(name))
    throw UsageError(
        "a --header is not of the form \"Name: value\"; put it in quotes, with a colon after the name");
  if (config::is_transport_header(name) && !text::iequals(name, "Host"))
    throw UsageError(fmt::format("--header cannot set {}, which callgate manages; leave it out", name));
  const std::string value = os::expand_secrets(text::trim(given.substr(colon + 1)));
  if (!is_header_value(value))
    throw UsageError(
        fmt::format("the value of --header {} holds a line break or control character; remove it", name));
  target.headers.add(name, value);
  target.stops_challenges |= config::looks_like_credential(name) || text::contains(given, "${");
}

bool has_key_of_log(const Arguments& arguments) {
  return audit::key_fits(config::audit_folder(arguments), config::read_audit_key(arguments));
}

}  // namespace

Flag policy_flag() {
  return {"config", "FILE", "The policy, in YAML or JSON", Flag::Kind::single, "-c,--policy"};
}

std::string policy_path(const Arguments& arguments) {
  if (const auto path = os::environment("CALLGATE_POLICY"); path && !arguments.has("config")) return *path;
  return arguments.required("config", "a policy is needed; give -c POLICY");
}

config::PolicyPtr load_policy(const Arguments& arguments) {
  config::Files files;
  return config::load_policy_or_throw(policy_path(arguments), files);
}

Flag ca_file_flag() {
  return {"ca-file", "FILE", "More certificate authorities to trust, in PEM"};
}

FlagGroup upstream_flags() {
  return {"The server",
          {{"upstream", "URL", "The MCP server, over HTTP or HTTPS"},
           {"header", "\"NAME: VALUE\"", "Sent upstream; expands ${NAME} and ${file:PATH}; repeatable",
            Flag::Kind::repeated},
           ca_file_flag(),
           {"connect-timeout", "TIME", "The longest wait for a connection [10s]"}}};
}

upstream::Settings read_upstream(const Arguments& arguments) {
  if (!arguments.command.empty()) {
    if (arguments.typed("upstream")) throw UsageError("a command and --upstream are both given; keep one");
    if (arguments.typed("header"))
      throw UsageError("--header is for a URL; give a command its credentials in the environment");
    return {.launch = {arguments.command}};
  }
  const std::string url =
      arguments.required("upstream", "a server is needed; give its command after --, or --upstream URL");
  upstream::Settings settings;
  for (const std::string& given : arguments.all("header")) add_header(settings.target, given);
  config::read_target(arguments, url, settings.target);
  return settings;
}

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
  return state_flags({ca_file_flag(),
                      audit_key_flag(),
                      {"server-config", "CONFIG", "Take all of these from the config of `serve`"}});
}

std::unique_ptr<store::Store> open_store(const Arguments& arguments, StoreUse use) {
  const config::State state = config::read_state(arguments);
  if (!state.redis) become_owner_of_state(arguments);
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

void check_server_name(const Arguments& arguments, const std::string& name) {
  if (!arguments.has("server-config")) return;
  const auto known = config::server_names(arguments.text("server-config"));
  if (!text::is_among(name, known))
    arguments.refuse("server", "one of the config's: " + text::join(known, ", "), name);
}

Flag audit_key_flag() {
  return {"audit-key-file", "FILE", "Holds the secret that keys the audit log's hashes"};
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

void write_text(const std::string& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text).flush()) os::fail("cannot write " + path);
}

std::string read_note(const Arguments& arguments) {
  std::string note = arguments.text("note");
  if (note.size() > kLongestNote)
    throw UsageError(fmt::format("--note is longer than {} bytes; shorten it", kLongestNote));
  return note;
}

}  // namespace callgate::cli
