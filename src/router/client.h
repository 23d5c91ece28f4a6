#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "callgate/mcp/message.h"
#include "exchange.h"
#include "link.h"
#include "stream.h"

namespace callgate::router {

/// One client of a group, with a link to each server that it has needed. It is a session, or all the requests
/// without one that have the same caller and profile.
///
/// client.cpp has its life, and client_requests.cpp says where each method goes.
class Client final : public Linked<Client> {
 public:
  /// Of the requests whose streams ended unanswered, these latest can still be cancelled.
  static constexpr std::size_t kMostLeft = 64;

  Client(gate::LoopContext& context, std::string key, ClientState state);

  /// `message` is that of the request, unless it opens a stream, and has been checked.
  [[nodiscard]] net::FlowPtr submit(gate::Request&& request, const mcp::Message& message,
                                    gate::ReplySink& sink);
  /// Takes up the group as a reload has left it.
  void adopt(std::shared_ptr<const Group> group);
  void end_streams();
  /// Ends all its requests with `failure`, and its sessions with servers.
  void close(const Response& failure);

  void on_ended(Exchange& exchange, bool is_answered);

  /// Nothing while it has a request open, or a call held.
  [[nodiscard]] std::optional<net::Clock::time_point> idle_since() const;
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const ClientState& state() const { return state_; }
  /// The caller as it last authenticated.
  [[nodiscard]] const identity::Caller& caller() const { return *caller_; }

 private:
  struct Target {
    Link* link = nullptr;
    /// The name on that server.
    std::string own;
  };

  void renew(gate::Request& request);
  [[nodiscard]] net::FlowPtr listen(gate::ReplySink& sink);
  void check_access();
  [[nodiscard]] bool may_use(const Server& server) const;
  Link& link_to(const std::shared_ptr<Server>& server);
  [[nodiscard]] std::vector<Link*> all_links();
  /// The server for which `own_of` gives a name, if the caller may use it.
  template <typename Undo>
  Target find(const Undo& own_of);

  void take_notification(const mcp::Message& message, std::string_view params);
  void take_answer(const mcp::Id& id, Response answer);
  void cancel(const mcp::Id& id, const Message& cancellation);
  void route(Call call, json::Value params, Exchange& exchange);
  void route_in_session(Call call, json::Value params, Exchange& exchange);
  void route_stateless(Call call, json::Value params, Exchange& exchange);
  void forward(Call call, Exchange& exchange);
  void list(const Call& call, json::Value params, Exchange& exchange);
  void use_search(Call call, json::Value params, Exchange& exchange);
  void subscribe(const Call& call, Exchange& exchange);
  void open_stream(Topics topics, Exchange& exchange);
  void want_logs(std::string_view level);
  [[nodiscard]] Response adapted(Response response, std::string_view method) const;

  gate::LoopContext& context_;
  std::string key_;
  identity::CallerPtr caller_;
  ClientState state_;
  net::Clock::time_point last_used_;
  /// None is removed while the client lives, so all that works for the client may refer to them.
  std::map<const Server*, Link> links_;
  /// A session's subscriptions, by the URI that the client knows.
  std::map<std::string, std::unique_ptr<Watch>> subscriptions_;
  List<Exchange> exchanges_;
  List<Stream> streams_;
  std::deque<std::pair<mcp::Id, Link*>> left_;
};

template <typename Undo>
Client::Target Client::find(const Undo& own_of) {
  for (const auto& server : state_.group->servers) {
    auto own = own_of(server->names);
    if (!own) continue;
    if (may_use(*server)) return {&link_to(server), std::move(*own)};
    context_.recorder.add_auth_failure({state_.sender->address,
                                        caller_->name + " may not use the server " + server->name, 403,
                                        caller_->name, server->name});
  }
  return {};
}

/// What a merged URL says of itself, in the form of the result of `initialize`. It asks no server.
std::string merged_offer(const Group& group, std::string_view version);

}  // namespace callgate::router
