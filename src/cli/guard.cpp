#include "callgate/base/unicode.h"
#include "callgate/service/service.h"
#include "commands.h"
#include "options.h"
#include "server_name.h"
#include "state.h"

namespace callgate::cli {
namespace {

std::string server_name(const Arguments& arguments, const upstream::Settings& server,
                        const std::string& policy) {
  if (!arguments.has("name")) return derive_name(server, policy);
  std::string name = arguments.text("name");
  if (name.empty() || name.size() > 128 || text::printable(name) != name)
    throw UsageError("--name must be 1 to 128 printable characters");
  return name;
}

net::Address read_address(const Arguments& arguments) {
  std::string host = arguments.text("bind", "127.0.0.1");
  auto port = static_cast<std::uint16_t>(arguments.number("port", 0, 0, UINT16_MAX));
  if (arguments.typed("listen") && (arguments.typed("bind") || arguments.typed("port")))
    throw UsageError("--listen says the same as --bind and --port; give one or the other");
  if (arguments.has("listen")) {
    const config::HostPort given = config::read_host_port(arguments, "listen");
    if (given.host && !arguments.typed("bind")) host = *given.host;
    if (arguments.typed("listen") || !arguments.has("port")) port = given.port;
  }
  return config::resolve_local(host, port);
}

void read_listener(const Arguments& arguments, config::Config& config) {
  const auto transport = arguments.choice("transport", {"stdio", "http", "sse"});
  const bool typed = arguments.typed("listen") || arguments.typed("port") || arguments.typed("bind");
  if (transport == "stdio" && typed && arguments.typed("transport"))
    throw UsageError("--transport stdio does not listen; leave out --listen, --bind and --port");
  const bool has_address = arguments.has("listen") || arguments.has("port") || arguments.has("bind");
  const auto passed = config::passed_listeners(false);
  if (transport == "stdio" ? !typed : transport.empty() && !has_address && passed.empty()) return;
  config.listener = config::make_endpoint(
      has_address || passed.empty() ? std::optional(read_address(arguments)) : std::nullopt, passed);
  config.for_old_clients = transport == "sse";
  config.auth.token = config::token_from_environment("CALLGATE_TOKEN");
}

void read_admin(const Arguments& arguments, config::Config& config) {
  if (!arguments.has("admin")) {
    for (const auto* flag : {"admin-url", "admin-trace-url", "admin-edit-policy"}) {
      if (arguments.typed(flag))
        throw UsageError(fmt::format("--{} is about the console; give --admin HOST:PORT too", flag));
    }
    return;
  }
  const config::HostPort given = config::read_host_port(arguments, "admin");
  const auto token = config::token_from_environment("CALLGATE_ADMIN_TOKEN");
  if (token && config.auth.token && config.auth.token->digest() == token->digest())
    throw std::runtime_error("CALLGATE_ADMIN_TOKEN is the token that agents have; use two tokens");
  config.admin = {config::make_endpoint(config::resolve_local(given.host.value_or("127.0.0.1"), given.port),
                                        config::passed_listeners(true)),
                  token};
  config::read_console(arguments, *config.admin);
}

/// Reads the whole config except the policy.
config::Config read_flags(const Arguments& arguments, const std::string& policy) {
  config::Config config;
  config::Server server{.upstream = read_upstream(arguments)};
  read_listener(arguments, config);
  read_admin(arguments, config);
  config::read_common(arguments, config);
  server.gate.name = server_name(arguments, server.upstream, policy);
  server.upstream.old_style = config.for_old_clients;
  config::read_server_settings(arguments, arguments, config, server);
  config.servers.push_back(std::move(server));
  config::protect_unconfined_commands(config);
  return config;
}

int guard(const Arguments& arguments) {
  const std::string path = policy_path(arguments);
  const bool shadow = arguments.toggle("shadow");
  const auto with_policy = [flags = read_flags(arguments, path)](config::PolicyPtr policy,
                                                                 const config::Files& files) {
    auto config = std::make_shared<config::Config>(flags);
    config->servers.front().policy = std::move(policy);
    files.protect(config->protected_paths);
    return config;
  };
  service::Source source{
      .what = "the policy " + path, .load = [with_policy, path, shadow](config::Files& files) {
        auto [policy, diagnostics] = files.load_policy(path, shadow);
        return config::Loaded{policy ? with_policy(policy, files) : nullptr, std::move(diagnostics)};
      }};
  auto config = with_policy(config::load_policy_or_throw(path, source.files, shadow), source.files);
  return service::run(std::move(config), std::move(source));
}

FlagGroup listener_flags() {
  using Kind = Flag::Kind;
  return {"Clients",
          {{"listen", "HOST:PORT", "Serve HTTP there; port 0 picks one"},
           {"transport", "stdio|http|sse", "http and sse listen; sse also says that --upstream is old-style"},
           {"bind", "HOST", "The address to listen on [127.0.0.1]"},
           {"port", "PORT", "The port to listen on [any free one]"},
           {"allow-anonymous", "", "Listen beyond loopback, or behind a proxy, without CALLGATE_TOKEN",
            Kind::toggle},
           {"allow-origin", "ORIGIN", "Let web pages of this origin call; repeatable", Kind::repeated},
           {"allow-host", "NAME", "Accept this name in the Host header; repeatable", Kind::repeated},
           {"pass-header", "NAME", "Let this header of the client's go upstream; repeatable", Kind::repeated},
           {"trusted-proxy", "ADDRESS[/BITS]", "Believe its X-Forwarded-For; repeatable", Kind::repeated},
           {"max-connections", "N", "Clients connected at once [16384]"},
           {"max-header", "SIZE", "A request's headers [64KiB]"},
           {"header-timeout", "TIME", "The wait for a request's headers [10s]"},
           {"client-timeout", "TIME", "How long a client may idle or stall [75s]"}}};
}

FlagGroup approval_flags() {
  return {"Approvals",
          {{"approval-hold", "TIME", "How long a call waits before the agent is told to retry [45s]"},
           {"approval-notify", "COMMAND", "Run by sh for each request, which is on its standard input"},
           {"approval-webhook", "URL", "Told of each request; expands ${NAME} and ${file:PATH}"},
           {"approval-webhook-secret", "SECRET", "Signs those, as whsec_...; expands ${...} too"},
           {"approval-webhook-format", "standard|slack", "[slack for hooks.slack.com, else standard]"},
           {"approval-max-pending", "N", "Requests of one caller that may wait at once [20]"},
           {"approval-max-size", "SIZE", "The largest call that can be asked about [1MiB]"}}};
}

FlagGroup audit_flags() {
  return {"Audit",
          {{"audit-arguments", "keys|full|PATH,...", "Which values are recorded, with secrets masked [keys]"},
           {"audit-results", "none|errors|full", "Which results are kept, with secrets masked [none]"},
           {"audit-also", "stdout|syslog", "Where a copy of each record goes"},
           kAuditKeyFlag,
           {"audit-sync", "", "Send a call only when its record is on the disk", Flag::Kind::toggle},
           {"audit-rotate", "SIZE", "When a new file is begun, besides each day [64MiB]"},
           {"audit-keep-days", "N", "Remove older files [keep all]"}}};
}

}  // namespace

Command guard_command() {
  const FlagGroup general{
      "Options",
      {kPolicyFlag,
       {"name", "NAME", "The server's name in counters and the log [derived]"},
       {"shadow", "", "Refuse nothing, and record what would have been", Flag::Kind::toggle},
       {"translate", "", "Let 2026-07-28 clients reach a server of an earlier revision", Flag::Kind::toggle},
       {"log-level", "LEVEL", "debug, info, warn or error [info]"},
       {"threads", "N", "Threads that serve HTTP [one a core, at most 8]"}}};
  const FlagGroup console{
      "The console",
      {{"admin", "HOST:PORT", "Serve it, its API and /metrics there, behind CALLGATE_ADMIN_TOKEN"},
       {"admin-url", "URL", "How browsers reach it, if by a name or through a proxy"},
       {"admin-trace-url", "URL", "The page of a trace, with {trace_id} in it, for its links"},
       {"admin-edit-policy", "", "Let it save the policy file", Flag::Kind::toggle}}};
  const FlagGroup limits{"Limits",
                         {{"timeout", "TIME", "The longest that the server may stay silent on a call [5m]"},
                          {"drain-timeout", "TIME", "How long calls may go on when stopping [8s]"},
                          {"max-sessions", "N", "Children, or streams to an old-style server [64]"},
                          {"idle-timeout", "TIME", "When one of those is ended for lack of use [30m]"},
                          {"max-body", "SIZE", "A client's message [16MiB]"},
                          {"max-message", "SIZE", "A server's message that must be held whole [64MiB]"},
                          {"max-buffered", "SIZE", "All held messages together [512MiB]"}}};
  return {.summary =
              "Guards an MCP server: decides every tool call by a policy before it runs.\n\n"
              "  callgate -c POLICY [--listen HOST:PORT] -- COMMAND...\n"
              "  callgate -c POLICY [--listen HOST:PORT] --upstream URL\n\n"
              "Without --listen, the client is on standard input and output.\n",
          .groups = {general, upstream_flags(), sandbox_flags(), listener_flags(), approval_flags(), console,
                     audit_flags(),
                     state_flags({{"state-fail-mode", "closed|open",
                                   "Refuse or waive limits while the store is down [closed]"}}),
                     limits},
          .run = guard,
          .runs_servers = true};
}

}  // namespace callgate::cli
