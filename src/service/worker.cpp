#include "worker.h"

#include <algorithm>
#include <cstddef>

#include "callgate/frontend/http.h"

namespace callgate::service {
namespace {

constexpr Duration kSweepInterval{100};

}  // namespace

Worker::Server::Server(gate::LoopContext& loop_context, router::Router& router, BackendLease lease,
                       const config::Server& settings)
    : backend(std::move(lease)),
      upstream(backend->server.connect(loop_context.loop)),
      gate(loop_context, backend->state->shared, settings.gate, settings.policy, *upstream),
      translator(router.translate(settings.route, gate)),
      route{*translator,
            &gate,
            &backend->old_streams,
            {backend->state, &backend->state->requests},
            backend->state->shared.metrics != nullptr,
            settings.access},
      route_name(settings.route) {}

Worker::Group::Group(router::Router& router, const std::string& name)
    : service(router.merge(name)),
      route{.service = *service, .admits = [&router, name](const identity::CallerPtr& caller) {
              return router.admits(name, caller);
            }} {}

Worker::Worker(net::Loop& loop, net::Loop& home, gate::ProcessContext& process, net::HttpShared& http,
               frontend::Traffic& traffic)
    : home_(home),
      loop_context_(loop, process),
      authenticator_(loop, loop_context_.store,
                     [this](const std::string& id) {
                       const auto is_meant = [id](const identity::Caller& caller) { return caller.id == id; };
                       router_.disconnect_everywhere(is_meant);
                       for (Server& server : servers_) disconnect(server, is_meant);
                     }),
      site_{loop_context_, authenticator_, traffic},
      sweep_now_(
          loop, [this] { sweep(); }, net::Phase::tidy),
      sweep_(loop, [this] { sweep_now_.schedule(); }),
      http_(loop, http,
            [this](net::HttpResponder& responder) { return frontend::make_http_handler(site_, responder); }) {
}

void Worker::adopt(const Plan& plan) {
  const config::Config& config = *plan.config;
  authenticator_.adopt(plan.realm);
  site_.request_policy = plan.request_policy;
  site_.portal = plan.portal;
  tls_ = config.listener ? config.listener->tls : nullptr;

  std::map<const Backend*, Server*> earlier;
  for (Server& server : servers_) earlier[server.backend.get()] = &server;
  site_.routes.clear();
  for (std::size_t i = 0; i < config.servers.size(); ++i) {
    const config::Server& settings = config.servers[i];
    Server*& server = earlier[plan.backends[i].get()];
    if (server == nullptr) {
      server = &servers_.emplace_back(loop_context_, router_, plan.backends[i], settings);
    } else {
      server->route.access = settings.access;
      server->gate.adopt(settings.gate, settings.policy);
    }
    site_.routes[settings.route] = &server->route;
  }
  router_.disconnect(
      [&realm = *plan.realm](const identity::Caller& caller) { return !realm.vouches_for(caller); });
  adopt_groups(config);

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

void Worker::adopt_groups(const config::Config& config) {
  std::vector<router::ServerEntry> entries;
  for (const config::Server& server : config.servers) {
    const frontend::Route& route = *site_.routes.at(server.route);
    entries.push_back({server.route, route.gate, route.access.roles, route.access.passed_headers,
                       route.requests, route.access.max_requests, server.translates,
                       server.connects_accounts()});
  }
  router_.adopt(entries, config.groups);
  std::erase_if(groups_, [](const auto& group) { return group.second.route.users == 0; });
  for (const router::GroupSettings& group : config.groups) {
    frontend::Route& route = groups_.try_emplace(group.name, router_, group.name).first->second.route;
    route.access = {};
    for (const std::string& server : group.servers)
      std::ranges::copy(site_.routes.at(server)->access.passed_headers,
                        std::back_inserter(route.access.passed_headers));
    site_.routes[group.name] = &route;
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
  if (stage >= gate::Gate::Stage::ending_streams) router_.end_streams();
  for (Server& server : servers_) server.gate.wind_down(stage);
  if (stage == gate::Gate::Stage::ending_all) router_.close();
}

}  // namespace callgate::service
