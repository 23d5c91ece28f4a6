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

Worker::ServerGate::ServerGate(gate::LoopContext& loop_context, BackendLease lease,
                               const config::Server& server)
    : backend(std::move(lease)),
      upstream(backend->server.connect(loop_context.loop)),
      gate(loop_context, backend->state->shared, server.gate, server.policy, *upstream),
      route{gate,
            backend->old_streams,
            {backend->state, &backend->state->requests},
            backend->state->shared.metrics != nullptr,
            server.access},
      route_name(server.route) {}

Worker::Worker(net::Loop& loop, net::Loop& home, gate::ProcessContext& process, net::HttpShared& http,
               frontend::Traffic& traffic)
    : home_(home),
      loop_context_(loop, process),
      authenticator_(loop, loop_context_.store,
                     [this](const std::string& id) {
                       for (ServerGate& entry : gates_)
                         disconnect(entry, [id](const identity::Caller& caller) { return caller.id == id; });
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

  std::map<const Backend*, ServerGate*> earlier;
  for (ServerGate& entry : gates_) earlier[entry.backend.get()] = &entry;
  site_.routes.clear();
  for (std::size_t i = 0; i < config.servers.size(); ++i) {
    const config::Server& server = config.servers[i];
    ServerGate*& entry = earlier[plan.backends[i].get()];
    if (entry == nullptr) {
      entry = &gates_.emplace_back(loop_context_, plan.backends[i], server);
    } else {
      entry->route.access = server.access;
      entry->gate.adopt(server.gate, server.policy);
    }
    site_.routes[server.route] = &entry->route;
  }

  for (ServerGate& entry : gates_) {
    const auto current = site_.routes.find(entry.route_name);
    const frontend::Route* route = current == site_.routes.end() ? nullptr : current->second;
    disconnect(entry, [realm = plan.realm, route_name = entry.route_name,
                       roles = (route != nullptr ? *route : entry.route).access.roles](
                          const identity::Caller& caller) {
      return !realm->vouches_for(caller) || !caller.may_use(route_name, roles);
    });
    if (route == &entry.route || entry.ends) continue;
    entry.ends = loop_context_.loop.now() + std::max(config.drain_timeout, entry.gate.settings().timeout);
    entry.gate.wind_down(gate::Gate::Stage::ending_streams);
    sweep_.set(kSweepInterval);
  }
}

void Worker::disconnect(ServerGate& entry, const identity::CallerTest& is_meant) {
  entry.gate.disconnect(is_meant);
  entry.backend->old_streams.disconnect(is_meant);
  // The lease is dropped later than this is posted, so the server is still there.
  home_.post([&server = entry.backend->server, is_meant] { server.end_sessions_of(is_meant); });
}

void Worker::sweep() {
  gates_.remove_if(
      [](const ServerGate& entry) { return entry.ends && entry.route.users == 0 && entry.gate.is_idle(); });
  for (ServerGate& entry : gates_) {
    if (!entry.ends) continue;
    if (loop_context_.loop.now() >= *entry.ends) entry.gate.wind_down(gate::Gate::Stage::ending_all);
    sweep_.set(kSweepInterval);
  }
}

void Worker::wind_down(gate::Gate::Stage stage) {
  for (ServerGate& entry : gates_) entry.gate.wind_down(stage);
}

}  // namespace callgate::service
