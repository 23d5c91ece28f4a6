#include "worker.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "callgate/frontend/http.h"

namespace callgate::service {
namespace {

constexpr Duration kSweepInterval{100};

}  // namespace

Worker::Branch::Branch(gate::Station& station, BackendLease lease, const config::Server& server)
    : backend(std::move(lease)),
      upstream(backend->server.connect(station.loop)),
      gate(station, backend->standing->shared, server.gate, server.policy, *upstream),
      outlet{gate,
             backend->old_streams,
             {backend->standing, &backend->standing->requests},
             backend->standing->shared.tally != nullptr,
             server.access},
      route(server.route) {}

Worker::Worker(net::Loop& loop, net::Loop& home, gate::Commons& commons, net::HttpCommons& http,
               frontend::Traffic& traffic)
    : home_(home),
      station_(loop, commons),
      authenticator_(loop, station_.store,
                     [this](const std::string& id) {
                       for (Branch& branch : branches_)
                         expel(branch, [id](const identity::Caller& caller) { return caller.id == id; });
                     }),
      site_{station_, authenticator_, traffic},
      sweep_(loop, [this] { sweep(); }),
      http_(loop, http,
            [this](net::HttpResponder& responder) { return frontend::make_http_handler(site_, responder); }) {
}

void Worker::adopt(const Plan& plan) {
  const config::Config& config = *plan.config;
  authenticator_.adopt(plan.realm);
  site_.door = plan.door;
  tls_ = config.listener ? config.listener->tls : nullptr;

  std::map<const Backend*, Branch*> earlier;
  for (Branch& branch : branches_) earlier[branch.backend.get()] = &branch;
  site_.outlets.clear();
  for (std::size_t i = 0; i < config.servers.size(); ++i) {
    const config::Server& server = config.servers[i];
    Branch*& branch = earlier[plan.backends[i].get()];
    if (branch == nullptr) {
      branch = &branches_.emplace_back(station_, plan.backends[i], server);
    } else {
      branch->outlet.access = server.access;
      branch->gate.adopt(server.gate, server.policy);
    }
    site_.outlets[server.route] = &branch->outlet;
  }

  for (Branch& branch : branches_) {
    const auto current = site_.outlets.find(branch.route);
    const frontend::Outlet* outlet = current == site_.outlets.end() ? nullptr : current->second;
    expel(branch, [realm = plan.realm, route = branch.route,
                   roles = (outlet != nullptr ? *outlet : branch.outlet).access.roles](
                      const identity::Caller& caller) {
      return !realm->vouches_for(caller) || !caller.may_use(route, roles);
    });
    if (outlet == &branch.outlet || branch.ends) continue;
    branch.ends = station_.loop.now() + std::max(config.drain_timeout, branch.gate.settings().timeout);
    branch.gate.stop_holding();
    branch.gate.drain();
    sweep_.set(kSweepInterval);
  }
}

void Worker::expel(Branch& branch, const identity::CallerTest& is_meant) {
  branch.gate.expel(is_meant);
  branch.backend->old_streams.expel(is_meant);
  // The lease is dropped later than this is posted, so the server is still there.
  home_.post([&server = branch.backend->server, is_meant] { server.end_sessions_of(is_meant); });
}

void Worker::sweep() {
  branches_.remove_if(
      [](const Branch& branch) { return branch.ends && branch.outlet.users == 0 && branch.gate.is_idle(); });
  for (Branch& branch : branches_) {
    if (!branch.ends) continue;
    if (station_.loop.now() >= *branch.ends) branch.gate.abandon();
    sweep_.set(kSweepInterval);
  }
}

void Worker::for_each_gate(const std::function<void(gate::Gate&)>& task) {
  for (Branch& branch : branches_) task(branch.gate);
}

}  // namespace callgate::service
