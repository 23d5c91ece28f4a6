#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "caller_accounts.h"
#include "callgate/config/config.h"

namespace callgate::service {

/// What stays with a server's name when its settings change.
struct ServerState {
  gate::Shared shared;
  std::atomic<std::size_t> requests{0};
};

/// A server with one set of settings. It lives on the home loop.
struct Backend {
  std::string signature;
  std::shared_ptr<ServerState> state;
  upstream::Server server;
  frontend::OldStreams old_streams;

  Backend(net::Loop& home, net::ChildSupervisor& supervisor, upstream::Settings settings, Budget& budget)
      : server(home, supervisor, std::move(settings), budget) {}
};

/// When the last of these is dropped, on any thread, the backend is closed.
using BackendLease = std::shared_ptr<Backend>;

/// Throws std::runtime_error unless each command can be confined as the config says.
void check_sandboxes(const config::Config& config);

/// The backends in use, and those that a reload has replaced but that still have calls to finish.
class BackendSet {
 public:
  BackendSet(net::Loop& home, net::ChildSupervisor& supervisor, Budget& budget,
             os::BlockingPool& blocking_pool, const CallerAccounts& accounts)
      : home_(home),
        supervisor_(supervisor),
        budget_(budget),
        blocking_pool_(blocking_pool),
        accounts_(accounts) {}

  /// One for each of the config's servers. Those whose settings are unchanged stay as they are.
  std::vector<BackendLease> adopt(const config::Config& config);
  /// Opens a separate backend for this server, which no client uses.
  std::shared_ptr<upstream::Server> open_apart(const config::Server& server);

  [[nodiscard]] const ServerState& state_of(const std::string& name) const {
    return *current_.at(name)->state;
  }

  /// It includes the backends that a reload has replaced.
  [[nodiscard]] std::list<Backend>& all() { return backends_; }
  void expose(metrics::Exposition& out) const;

 private:
  BackendLease launch(const config::Server& server, std::shared_ptr<ServerState> state);

  net::Loop& home_;
  net::ChildSupervisor& supervisor_;
  Budget& budget_;
  os::BlockingPool& blocking_pool_;
  const CallerAccounts& accounts_;
  std::list<Backend> backends_;
  /// The key is the server's name.
  std::map<std::string, BackendLease> current_;
};

}  // namespace callgate::service
