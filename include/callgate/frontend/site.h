#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "callgate/frontend/old_streams.h"
#include "callgate/frontend/quota.h"
#include "callgate/frontend/request_policy.h"
#include "callgate/gate/gate.h"
#include "callgate/identity/authenticator.h"

namespace callgate::accounts {
struct Portal;
}

namespace callgate::frontend {

/// Who may reach a server, and with what.
struct Access {
  std::vector<std::string> roles;
  /// These headers of the client's also go upstream. The names are in lower case.
  std::vector<std::string> passed_headers;
  /// It caps the open requests, unless it is 0, and so keeps a server that hangs from taking every
  /// connection.
  std::size_t max_requests = 0;
};

/// What one URL leads to, as one loop serves it: a server, or a group of them.
struct Route {
  gate::Service& service;
  /// These two are null for a group, which is served by Streamable HTTP alone.
  gate::Gate* gate;
  OldStreams* old_streams;
  /// It counts the open requests of all loops.
  std::shared_ptr<std::atomic<std::size_t>> requests;
  /// The console shows that count, so it is kept even with no cap on it.
  bool is_watched;
  Access access;
  /// For a group, whether the caller may use any of its servers.
  std::function<bool(const identity::CallerPtr&)> admits;
  /// Requests on this loop that refer to it.
  std::size_t users = 0;
};

/// What the sites of all loops count together.
struct Traffic {
  Quota connections;
  std::atomic<std::size_t> auth_failures{0};
};

/// What one loop's connections serve. A reload changes it between two requests.
struct Site {
  gate::LoopContext& loop_context;
  identity::Authenticator& authenticator;
  Traffic& traffic;
  std::shared_ptr<RequestPolicy> request_policy;
  /// The key is the name in the path. The empty name is the single server, or else the group of all.
  std::map<std::string, Route*, std::less<>> routes;
  /// Null unless callers connect accounts at some server.
  std::shared_ptr<const accounts::Portal> portal;

  [[nodiscard]] bool is_single() const { return routes.at("")->gate != nullptr; }
};

}  // namespace callgate::frontend
