#include "backend_set.h"

#include <filesystem>

#include "callgate/base/unicode.h"
#include "callgate/os/spawn.h"

namespace callgate::service {
namespace {

void warn_if_missing(const os::Launch& launch) {
  const std::string& program = launch.command.front();
  const bool is_path = text::contains(program, "/");
  if (!os::find_program(is_path ? (std::filesystem::path(launch.folder) / program).string() : program)
           .empty())
    return;
  log::warn("{} is not installed, so every session will fail; install it, or give its full path",
            text::quote(program.substr(0, program.find(' '))));
}

}  // namespace

void check_sandboxes(const config::Config& config) {
  bool has_checked_usual = false;
  for (const config::Server& server : config.servers) {
    const os::Sandbox& sandbox = server.upstream.launch.sandbox;
    if (!server.upstream.is_command() || !sandbox.is_on) continue;
    if (sandbox.limits_writing() || !sandbox.network || !std::exchange(has_checked_usual, true))
      os::check_sandbox(server.upstream.launch, config.protected_paths);
  }
}

BackendLease BackendSet::launch(const config::Server& server, std::shared_ptr<ServerState> state) {
  upstream::Settings settings = server.upstream;
  if (server.bearer) settings.target.bearer = std::make_shared<oauth::Bearer>(*server.bearer, blocking_pool_);
  if (server.accounts) settings.target.tokens = accounts_.tokens_for(*server.accounts);
  const auto place = backends_.emplace(backends_.end(), home_, supervisor_, std::move(settings), budget_);
  place->signature = server.signature;
  place->state = std::move(state);
  return {&*place, [this, place, home = home_.mailbox()](Backend* /*backend*/) {
            home.post([this, place] {
              place->server.close();
              // After whatever closing has posted.
              home_.post([this, place] { backends_.erase(place); });
            });
          }};
}

std::vector<BackendLease> BackendSet::adopt(const config::Config& config) {
  std::map<std::string, BackendLease> next;
  std::vector<BackendLease> leases;
  for (const config::Server& server : config.servers) {
    BackendLease lease = current_[server.gate.name];
    if (!lease || lease->signature != server.signature) {
      auto state = lease ? lease->state : std::make_shared<ServerState>();
      if (config.admin && !lease) state->shared.metrics = std::make_shared<metrics::ServerMetrics>();
      if (config.listener && server.upstream.is_command()) warn_if_missing(server.upstream.launch);
      log::info("guarding {} as {}",
                server.upstream.is_command() ? "a command" : server.upstream.target.url.origin(),
                server.gate.name);
      lease = launch(server, std::move(state));
    }
    if (const auto& metrics = lease->state->shared.metrics) metrics->in_shadow = server.policy->has_shadow;
    lease->server.adopt_caps(server.upstream);
    leases.push_back(next[server.gate.name] = lease);
  }
  for (const auto& [name, lease] : current_) {
    if (lease && (!next.contains(name) || next[name] != lease)) lease->old_streams.drain();
  }
  current_ = std::move(next);
  return leases;
}

std::shared_ptr<upstream::Server> BackendSet::open_apart(const config::Server& server) {
  const BackendLease lease = launch(server, nullptr);
  return {lease, &lease->server};
}

void BackendSet::expose(metrics::Exposition& out) const {
  for (const auto& [name, lease] : current_) lease->state->shared.metrics->expose(name, out);
}

}  // namespace callgate::service
