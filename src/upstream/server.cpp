#include "callgate/upstream/server.h"

#include "channel_pool.h"
#include "channels.h"
#include "credential_provider.h"
#include "transport_detector.h"

namespace callgate::upstream {

struct Server::Parts {
  Parts(net::Loop& loop, net::ChildSupervisor& supervisor, Settings given, Budget& budget)
      : home(loop), settings(std::move(given)), pool(loop, settings, channels(supervisor, budget)) {}

  OpenChannel channels(net::ChildSupervisor& supervisor, Budget& budget) {
    if (!settings.is_command())
      return old_sse_channels(home, http.emplace(home, settings.target), settings, budget);
    return child_channels(supervisor, settings, budget, children);
  }

  net::Loop& home;
  Settings settings;
  std::vector<std::shared_ptr<net::Child>> children;
  std::optional<HttpUpstream> http;
  ChannelPool pool;
};

Server::Server(net::Loop& home, net::ChildSupervisor& supervisor, Settings settings, Budget& budget)
    : parts_(std::make_unique<Parts>(home, supervisor, std::move(settings), budget)) {}

Server::~Server() = default;

void Server::dedicate(net::Task on_exit) {
  if (!parts_->http) parts_->pool.open_sole(std::move(on_exit));
}

std::unique_ptr<gate::Upstream> Server::connect(net::Loop& loop) {
  std::unique_ptr<gate::Upstream> way;
  if (!parts_->http || parts_->settings.old_style) {
    way = std::make_unique<CrossThreadUpstream>(loop, parts_->home, parts_->pool);
  } else {
    way = std::make_unique<TransportDetector>(loop, parts_->settings.target, parts_->home, parts_->pool);
  }
  if (parts_->settings.per_caller.empty() && !parts_->settings.target.tokens) return way;
  return std::make_unique<CredentialProvider>(loop, parts_->settings, std::move(way));
}

void Server::adopt_caps(const Settings& settings) {
  parts_->settings.max_sessions = settings.max_sessions;
  parts_->settings.max_sessions_per_caller = settings.max_sessions_per_caller;
}

void Server::end_sessions_of(const identity::CallerTest& is_meant) {
  parts_->pool.close_those_of(is_meant);
}

void Server::close() {
  parts_->pool.close();
}

std::optional<net::Exit> Server::last_exit() const {
  return parts_->children.empty() ? std::nullopt : parts_->children.back()->exit();
}

}  // namespace callgate::upstream
