#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "callgate/router/group.h"

namespace callgate::router {

/// Serves groups of servers at one URL each, and translates between a client and a server of different
/// revisions, on one loop. It stands before the gates and judges nothing: each message that it sends passes
/// its server's gate like a client's own.
class Router {
 public:
  explicit Router(gate::LoopContext& context);
  ~Router();

  /// Gives it the routers of all loops, itself included. Each client has its home on one of them.
  void join(const std::vector<Router*>& all);
  /// The gates must last until the next call, or until the router is destroyed.
  void adopt(std::span<const ServerEntry> servers, std::span<const GroupSettings> groups);

  /// What a frontend hands the requests for a group's URL to. It must not outlive the router.
  [[nodiscard]] std::unique_ptr<gate::Service> merge(std::string group);
  /// Serves a server's own URL, where only what needs translating goes through the router.
  [[nodiscard]] std::unique_ptr<gate::Service> translate(std::string server, gate::Gate& gate);

  /// Whether the caller may use any of the group's servers.
  [[nodiscard]] bool admits(const std::string& group, const identity::CallerPtr& caller) const;
  /// Ends the requests and sessions of these callers, on this loop or on all.
  void disconnect(const identity::CallerTest& is_meant);
  void disconnect_everywhere(const identity::CallerTest& is_meant);
  /// Ends the streams that would never end by themselves, now and from now on.
  void end_streams();
  /// Ends all sessions with servers.
  void close();

  class Core;

 private:
  std::unique_ptr<Core> core_;
};

}  // namespace callgate::router
