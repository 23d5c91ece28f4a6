#include "client.h"

#include <algorithm>

#include "callgate/gate/http_rules.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/methods.h"
#include "callgate/mcp/mirror.h"
#include "callgate/router/renaming.h"
#include "merged_call.h"

namespace callgate::router {

Client::Client(gate::LoopContext& context, std::string key, ClientState state)
    : context_(context),
      key_(std::move(key)),
      caller_(state.sender->caller),
      state_(std::move(state)),
      last_used_(context.loop.now()) {
  check_access();
}

net::FlowPtr Client::submit(gate::Request&& request, const mcp::Message& message, gate::ReplySink& sink) {
  const bool takes_stream = gate::accepts_stream(request.headers);
  renew(request);
  const auto params = json::find_span(request.body, {"params"});
  if (request.verb == gate::Verb::post && message.kind != mcp::Kind::request) {
    if (message.kind == mcp::Kind::response) {
      take_answer(message.id, Response::in(request.body));
    } else {
      take_notification(message, params);
    }
    reply(sink, {.status = 202}, {});
    return {};
  }
  if (request.verb == gate::Verb::listen) return listen(sink);
  auto exchange = std::make_shared<Exchange>(*this, sink, message.id, takes_stream);
  exchanges_.push_back(*exchange);
  route({{message.id, std::string(message.method), std::string(params)},
         state_.sender,
         std::move(request.lease),
         request.has_mirror && state_.profile.is_stateless()},
        message.params, *exchange);
  return net::FlowPtr(std::move(exchange));
}

/// Opens the session's own stream, or resumes a call's.
net::FlowPtr Client::listen(gate::ReplySink& sink) {
  const std::string last_event(state_.sender->headers.find(mcp::kLastEventHeader).value_or(""));
  const auto [link, own] =
      state_.group->merges ? find([&last_event](const Names& names) { return names.own_token(last_event); })
                           : Target();
  const Position position = Position::parse(own);
  auto exchange = std::make_shared<Exchange>(*this, sink, position.request, true);
  exchanges_.push_back(*exchange);
  if (!position.request) {
    // A client that has lost its stream may be back before callgate has noticed.
    end_streams();
    open_stream({.all = true}, *exchange);
    return net::FlowPtr(std::move(exchange));
  }
  exchange->insist_on_stream();
  if (!link->has_session() || link->session_tag() != position.session_tag || position.event.empty()) {
    exchange->on_response(lost_answer());
  } else {
    exchange->link = link;
    exchange->attach(send_merged(*link, {{position.request}, state_.sender, {}, false, true, position.event},
                                 {}, *exchange));
  }
  return net::FlowPtr(std::move(exchange));
}

/// A later token may have other roles.
void Client::renew(gate::Request& request) {
  last_used_ = context_.loop.now();
  const Sender& last = *state_.sender;
  if (request.address != last.address || request.headers != last.headers)
    state_.sender =
        std::make_shared<Sender>(last.caller, std::move(request.headers), std::move(request.address));
  if (request.caller == caller_) return;
  caller_ = request.caller;
  check_access();
}

void Client::check_access() {
  state_.sender =
      std::make_shared<Sender>(state_.group->admit(caller_), state_.sender->headers, state_.sender->address);
  for (auto& [server, link] : links_) {
    const auto& servers = state_.group->servers;
    link.allow(std::ranges::find(servers, server, &std::shared_ptr<Server>::get) != servers.end() &&
               may_use(*server));
  }
}

bool Client::may_use(const Server& server) const {
  return state_.sender->caller->may_use(server.name, server.roles);
}

Link& Client::link_to(const std::shared_ptr<Server>& server) {
  const auto [place, is_new] = links_.try_emplace(server.get(), context_, server, state_);
  if (is_new) for_each<Stream>(streams_, [&link = place->second](Stream& stream) { stream.watch(link); });
  return place->second;
}

std::vector<Link*> Client::all_links() {
  std::vector<Link*> links;
  for (const auto& server : state_.group->servers) {
    if (may_use(*server)) links.push_back(&link_to(server));
  }
  return links;
}

void Client::take_notification(const mcp::Message& message, std::string_view params) {
  const Message notification{{}, std::string(message.method), std::string(params)};
  if (message.is(mcp::Method::cancelled)) {
    cancel(mcp::Id::from_text(json::find_span(params, {"requestId"})), notification);
    return;
  }
  const auto token = json::find_span(params, {"progressToken"});
  for (auto& [server, link] : links_) {
    if (!state_.group->merges || message.method == "notifications/roots/list_changed") {
      if (message.method != "notifications/initialized")
        link.tell(notification.text(), Link::kMostNotifications);
    } else if (const mcp::Id own = own_id(mcp::Id::from_text(token), server->names, link.session_tag())) {
      link.tell(
          Message{{}, notification.method, json::splice(params, {{token, std::string(own.text())}})}.text(),
          Link::kMostNotifications);
    }
  }
}

void Client::take_answer(const mcp::Id& id, Response answer) {
  for (auto& [server, link] : links_) {
    const mcp::Id own = state_.group->merges ? own_id(id, server->names, link.session_tag()) : id;
    if (!own) continue;
    if (state_.group->merges) answer.result = with_own_task(std::move(answer.result), server->names);
    link.answer(own, answer);
    return;
  }
}

/// A server without sessions learns of it from the closing of the request's stream.
void Client::cancel(const mcp::Id& id, const Message& cancellation) {
  if (!id) return;
  const auto open = std::ranges::find(exchanges_, id, &Exchange::id);
  if (open != exchanges_.end()) {
    if (Link* link = std::exchange(open->link, nullptr)) link->tell(cancellation.text());
    open->on_response({});
  }
  std::erase_if(left_, [&](const auto& left) {
    if (left.first == id) left.second->tell(cancellation.text());
    return left.first == id;
  });
}

void Client::on_ended(Exchange& exchange, bool is_answered) {
  exchange.unlink();
  last_used_ = context_.loop.now();
  if (is_answered || exchange.link == nullptr || state_.profile.is_stateless()) return;
  if (left_.size() == kMostLeft) left_.pop_front();
  left_.emplace_back(exchange.id(), exchange.link);
}

void Client::adopt(std::shared_ptr<const Group> group) {
  const bool lists_differ = group->signature != state_.group->signature;
  state_.group = std::move(group);
  check_access();
  if (!lists_differ) return;
  for (auto& [server, link] : links_) link.forget_lists();
  // Such a client may never list, and is to hear of a new server's changes all the same.
  if (state_.profile.is_stateless() && !streams_.empty()) std::ignore = all_links();
  for_each<Stream>(streams_, [this](Stream& stream) {
    stream.announce(mcp::List::tools);
    if (!state_.group->merges) return;
    stream.announce(mcp::List::prompts);
    stream.announce(mcp::List::resources);
  });
}

void Client::end_streams() {
  for_each<Stream>(streams_, [](Stream& stream) { stream.end(); });
}

void Client::close(const Response& failure) {
  end_streams();
  for_each<Exchange>(exchanges_, [&failure](Exchange& exchange) { exchange.on_response(failure); });
  for (auto& [server, link] : links_) link.allow(false);
  subscriptions_.clear();
}

std::optional<net::Clock::time_point> Client::idle_since() const {
  const bool holds_calls =
      std::ranges::any_of(links_, [](const auto& each) { return !each.second.held_calls.empty(); });
  return exchanges_.empty() && !holds_calls ? std::optional(last_used_) : std::nullopt;
}

}  // namespace callgate::router
