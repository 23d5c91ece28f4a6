#include <filesystem>
#include <map>

#include "callgate/base/unicode.h"
#include "callgate/desktop/wrap_state.h"
#include "callgate/desktop/wrapping.h"
#include "callgate/service/service.h"
#include "commands.h"
#include "survey.h"

namespace callgate::cli {
namespace {

using PolicyPaths = std::map<std::string, std::string>;

/// The console starts it only to list its tools, and can decide its calls even if it cannot.
upstream::Settings upstream_of(const Arguments& arguments, const desktop::Entry& entry) {
  try {
    return settings_for(arguments, desktop::Server::of(entry));
  } catch (const std::runtime_error& error) {
    log::warn("the tools of {} cannot be listed from here: {}", text::quote(entry.name()), error.what());
    return {.launch = {.command = {"false"}}};
  }
}

void add_wrapped_servers(const Arguments& arguments, const std::string& path, config::Config& config,
                         PolicyPaths& policies) {
  for (const desktop::Entry& entry : desktop::ClientConfig(path).entries()) {
    const auto guard = desktop::Guard::of(entry);
    if (guard && !std::filesystem::exists(guard->policy)) {
      log::warn("{} has lost its policy, and is left out; run `callgate wrap`", text::quote(guard->name));
      continue;
    }
    if (!guard || guard->state_dir != config.protected_paths.state ||
        !policies.emplace(guard->name, guard->policy).second)
      continue;
    config::Server server{.upstream = upstream_of(arguments, entry)};
    server.gate.name = guard->name;
    config::read_server_settings(arguments, arguments, config, server);
    server.route = server.signature = guard->name;
    config.servers.push_back(std::move(server));
  }
}

config::Config read_console_flags(const Arguments& arguments) {
  const config::HostPort place =
      arguments.has("admin") ? config::read_host_port(arguments, "admin") : config::HostPort();
  config::Config config{.has_clients = false};
  config::read_common(arguments, config);
  config.admin = {
      .endpoint =
          config::make_endpoint(config::resolve_local(place.host.value_or("127.0.0.1"), place.port), {}),
      .token = config::token_from_environment("CALLGATE_ADMIN_TOKEN"),
      .edits_policy = true,
      .opening_page = arguments.toggle("no-browser") ? "" : config.protected_paths.state + "/console.html"};
  return config;
}

int console(const Arguments& arguments) {
  config::Config flags = read_console_flags(arguments);
  PolicyPaths policies;
  for (const std::string& path : desktop::WrapState(flags.state_dir).known_configs()) {
    try {
      add_wrapped_servers(arguments, path, flags, policies);
    } catch (const std::runtime_error& error) {
      log::warn("{}", error.what());
    }
  }
  if (flags.servers.empty()) throw std::runtime_error("no server is wrapped; run `callgate wrap` first");
  service::Source source{.what = "the policies", .load = [flags, policies](config::Files& files) {
                           auto config = std::make_shared<config::Config>(flags);
                           config::Loaded loaded{config};
                           for (config::Server& server : config->servers) {
                             auto [policy, diagnostics] = files.load_policy(policies.at(server.route));
                             loaded.diagnostics.insert(loaded.diagnostics.end(), diagnostics.begin(),
                                                       diagnostics.end());
                             server.policy = std::move(policy);
                             if (!server.policy) loaded.config.reset();
                           }
                           files.protect(config->protected_paths);
                           return loaded;
                         }};
  auto [config, diagnostics] = source.load(source.files);
  config::show_or_throw(diagnostics, "a policy");
  const int status = service::run(std::move(config), std::move(source));
  std::error_code absent;
  std::filesystem::remove(flags.admin.value().opening_page, absent);
  return status;
}

}  // namespace

Command console_command() {
  const FlagGroup options{"Options",
                          {{"admin", "HOST:PORT", "Where to serve it [any free port of 127.0.0.1]",
                            Flag::Kind::single, "--listen"},
                           {"no-browser", "", "Only print its address", Flag::Kind::toggle},
                           {"state-dir", "DIR", "As `wrap` was given it [$XDG_STATE_HOME/callgate]"}}};
  return {"console", "Opens one console for all the servers that are wrapped", {options}, console};
}

}  // namespace callgate::cli
