#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend_set.h"
#include "callgate/router/router.h"

namespace callgate::service {

/// A config, and what was made from it for all workers.
struct Plan {
  std::shared_ptr<const config::Config> config;
  std::shared_ptr<frontend::RequestPolicy> request_policy;
  std::shared_ptr<const identity::Realm> realm;
  /// One for each of the config's servers.
  std::vector<BackendLease> backends;
  std::shared_ptr<const accounts::Portal> portal;
};

/// All that one loop does: its connections, and a gate for each server. Used on that loop alone.
class Worker {
 public:
  Worker(net::Loop& loop, net::Loop& home, gate::ProcessContext& process, net::HttpShared& http,
         frontend::Traffic& traffic);

  /// Calls under way go on with the server that they began with.
  void adopt(const Plan& plan);
  void accept(os::Descriptor socket, std::string peer) {
    http_.adopt(std::move(socket), std::move(peer), tls_.get());
  }
  void drain_connections(net::Task done) { http_.drain(std::move(done)); }
  void wind_down(gate::Gate::Stage stage);

  [[nodiscard]] gate::LoopContext& loop_context() { return loop_context_; }
  [[nodiscard]] router::Router& router() { return router_; }
  [[nodiscard]] const frontend::Route& only_route() const { return servers_.front().route; }

 private:
  struct Server {
    Server(gate::LoopContext& loop_context, router::Router& router, BackendLease lease,
           const config::Server& settings);

    BackendLease backend;
    std::unique_ptr<gate::Upstream> upstream;
    gate::Gate gate;
    std::unique_ptr<gate::Service> translator;
    frontend::Route route;
    std::string route_name;
    /// Set once a reload has replaced or removed it: when its calls are given up.
    std::optional<net::Clock::time_point> ends;
  };

  struct Group {
    Group(router::Router& router, const std::string& name);

    std::unique_ptr<gate::Service> service;
    frontend::Route route;
  };

  void adopt_groups(const config::Config& config);
  void disconnect(Server& server, const identity::CallerTest& is_meant);
  void sweep();

  net::Loop& home_;
  gate::LoopContext loop_context_;
  identity::Authenticator authenticator_;
  std::list<Server> servers_;
  router::Router router_{loop_context_};
  /// The key is the group's name. A group that a reload has removed stays while requests refer to it.
  std::map<std::string, Group> groups_;
  frontend::Site site_;
  std::shared_ptr<const net::TlsIdentity> tls_;
  /// It runs after the turn has sent what it has for a backend's loop.
  net::Deferred sweep_now_;
  net::Timer sweep_;
  net::HttpServer http_;
};

}  // namespace callgate::service
