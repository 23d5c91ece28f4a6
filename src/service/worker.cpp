#include "worker.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>

#include "callgate/frontend/http.h"

namespace callgate::service {
namespace {

constexpr Duration kSweepInterval{100};

}  // namespace

Worker::Server::Server(gate::LoopContext& loop_context, BackendLease lease, const config::Server& settings)
    : backend(std::move(lease)),
      upstream(backend->server.connect(loop_context.loop)),
      gate(loop_context, backend->state->shared, settings.gate, settings.policy, *upstream),
      route{gate,
            backend->old_streams,
            {backend->state, &backend->state->requests},
            backend->state->shared.metrics != nullptr,
            settings.access},
      route_name(settings.route) {}

Worker::Worker(net::Loop& loop, net::Loop& home, gate::ProcessContext& process, net::HttpShared& http,
               frontend::Traffic& traffic)
    : home_(home),
      loop_context_(loop, process),
      authenticator_(loop, loop_context_.store,
                     [this](const std::string& id) {
                       for (Server& server : servers_)
                         disconnect(server, [id](const identity::Caller& caller) { return caller.id == id; });
                     }),
      site_{loop_context_, authenticator_, traffic},
      sweep_(loop, [this] { sweep(); }),
      http_(loop, http,
            [this](net::HttpResponder& responder) { return frontend::make_http_handler(site_, responder); }) {
}

void Worker::adopt(const Plan& plan) {
  const config::Config& config = *plan.config;
  authenticator_.adopt(plan.realm);
  site_.request_policy = plan.request_policy;
  tls_ = config.listener ? config.listener->tls : nullptr;

  std::map<const Backend*, Server*> earlier;
  for (Server& server : servers_) earlier[server.backend.get()] = &server;
  site_.routes.clear();
  for (std::size_t i = 0; i < config.servers.size(); ++i) {
    const config::Server& settings = config.servers[i];
    Server*& server = earlier[plan.backends[i].get()];
    if (server == nullptr) {
      server = &servers_.emplace_back(loop_context_, plan.backends[i], settings);
    } else {
      server->route.access = settings.access;
      server->gate.adopt(settings.gate, settings.policy);
    }
    site_.routes[settings.route] = &server->route;
  }

  for (Server& server : servers_) {
    const auto current = site_.routes.find(server.route_name);
    const frontend::Route* route = current == site_.routes.end() ? nullptr : current->second;
    disconnect(server, [realm = plan.realm, route_name = server.route_name,
                        roles = (route != nullptr ? *route : server.route).access.roles](
                           const identity::Caller& caller) {
      return !realm->vouches_for(caller) || !caller.may_use(route_name, roles);
    });
    if (route == &server.route || server.ends) continue;
    server.ends = loop_context_.loop.now() + std::max(config.drain_timeout, server.gate.settings().timeout);
    server.gate.wind_down(gate::Gate::Stage::ending_streams);
    sweep_.set(kSweepInterval);
  }
}

void Worker::disconnect(Server& server, const identity::CallerTest& is_meant) {
  server.gate.disconnect(is_meant);
  server.backend->old_streams.disconnect(is_meant);
  // The lease is dropped later than this is posted, so the server is still there.
  home_.post([&upstream = server.backend->server, is_meant] { upstream.end_sessions_of(is_meant); });
}

void Worker::sweep() {
  servers_.remove_if(
      [](const Server& server) { return server.ends && server.route.users == 0 && server.gate.is_idle(); });
  for (Server& server : servers_) {
    if (!server.ends) continue;
    if (loop_context_.loop.now() >= *server.ends) server.gate.wind_down(gate::Gate::Stage::ending_all);
    sweep_.set(kSweepInterval);
  }
}

void Worker::wind_down(gate::Gate::Stage stage) {
  for (Server& server : servers_) server.gate.wind_down(stage);
}

}  // namespace callgate::service
