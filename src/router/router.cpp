#include "callgate/router/router.h"

#include <algorithm>

#include "callgate/gate/error_texts.h"
#include "core.h"
#include "translator.h"

namespace callgate::router {
namespace {

class MergedUrl final : public gate::Service {
 public:
  MergedUrl(Router::Core& core, std::string route) : core_(core), route_(std::move(route)) {}

  net::FlowPtr submit(gate::Request&& request, gate::ClientSink& sink) override {
    return core_.submit(route_, std::move(request), sink);
  }
  void submit_unattended(gate::Request request) override {
    core_.submit_unattended(route_, std::move(request));
  }

 private:
  Router::Core& core_;
  std::string route_;
};

Response withdrawn() {
  Response response = Response::of({401, mcp::kInternalError, gate::kAccessWithdrawn});
  response.headers = std::make_shared<Headers>(Headers{{"WWW-Authenticate", gate::kInvalidTokenChallenge}});
  return response;
}

}  // namespace

Router::Router(gate::LoopContext& context) : core_(std::make_unique<Core>(context)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory could throw
Router::~Router() {
  // It is too late to send anything.
  for (const auto& [name, server] : core_->servers_) server->gate = nullptr;
  close();
  for (const auto& [name, server] : core_->servers_)
    for_each<ReplyReader>(server->lingering, std::mem_fn(&ReplyReader::close));
}

void Router::join(const std::vector<Router*>& all) {
  core_->peers_.clear();
  for (Router* each : all) core_->peers_.push_back(each->core_.get());
}

void Router::adopt(std::span<const ServerEntry> servers, std::span<const GroupSettings> groups) {
  auto& known = core_->servers_;
  std::map<std::string, std::shared_ptr<const Group>> next;
  for (const ServerEntry& entry : servers) {
    auto& server = known[entry.name];
    if (!server) server = std::make_shared<Server>(entry);
    if (server->gate != entry.gate) server->speaks = Server::Speaks::unknown;
    static_cast<ServerEntry&>(*server) = entry;
    next[entry.name] = make_group({.name = entry.name, .servers = {server}});
  }
  for (const GroupSettings& settings : groups) {
    Group group{.name = settings.name, .merges = true, .searches = settings.searches};
    for (const std::string& name : settings.servers) group.servers.push_back(known.at(name));
    next[settings.name] = make_group(std::move(group));
  }
  core_->groups_ = std::move(next);

  // A server that is removed keeps its gate until its sessions have been ended through it.
  core_->clients_.each([this](Client& client) {
    const Group& before = *client.state().group;
    auto group = core_->group(before.name);
    // Its calls finish, unless their gates end them, and it then expires.
    if (!group || group->merges != before.merges)
      group = make_group({.name = before.name, .merges = before.merges});
    if (!group->admits(client.state().sender->caller)) client.end_streams();
    client.adopt(std::move(group));
  });
  for (const auto& [name, server] : known) {
    if (std::ranges::find(servers, name, &ServerEntry::name) == servers.end()) server->gate = nullptr;
  }
  std::erase_if(
      known, [](const auto& each) { return each.second.use_count() == 1 && each.second->lingering.empty(); });
}

std::unique_ptr<gate::Service> Router::merge(std::string group) {
  return std::make_unique<MergedUrl>(*core_, std::move(group));
}

std::unique_ptr<gate::Service> Router::translate(std::string server, gate::Gate& gate) {
  auto& entry = core_->servers_[server];
  if (!entry) entry = std::make_shared<Server>(ServerEntry{.name = server, .gate = &gate});
  return std::make_unique<Translator>(*core_, std::move(server), gate, entry);
}

bool Router::admits(const std::string& group, const identity::CallerPtr& caller) const {
  const auto found = core_->groups_.find(group);
  return found != core_->groups_.end() && found->second->admits(caller);
}

void Router::disconnect(const identity::CallerTest& is_meant) {
  core_->disconnect(is_meant);
}

void Router::disconnect_everywhere(const identity::CallerTest& is_meant) {
  for (Core* peer : core_->peers_) {
    if (peer != core_.get())
      peer->context_.loop.mailbox().post([peer, is_meant] { peer->disconnect(is_meant); });
  }
  disconnect(is_meant);
}

void Router::end_streams() {
  core_->takes_streams_ = false;
  core_->clients_.each(std::mem_fn(&Client::end_streams));
}

void Router::close() {
  const Response failure = Response::of({503, mcp::kInternalError, gate::kShutDownUnanswered});
  core_->clients_.each([&](Client& client) { core_->clients_.close(client, failure); });
}

void Router::Core::disconnect(const identity::CallerTest& is_meant) {
  clients_.each([&](Client& client) {
    if (is_meant(client.caller())) clients_.close(client, withdrawn());
  });
}

}  // namespace callgate::router
