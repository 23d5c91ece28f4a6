#include <fmt/format.h>

#include "callgate/base/unicode.h"
#include "callgate/json/writer.h"
#include "callgate/mcp/methods.h"
#include "callgate/router/search.h"
#include "client.h"
#include "merged_call.h"
#include "merged_list.h"

namespace callgate::router {
namespace {

Response invalid_params(std::string why) {
  return Response::of({200, mcp::kInvalidParams, std::move(why)});
}

Response no_such_method(std::string_view method) {
  return Response::of(
      {404, mcp::kMethodNotFound, fmt::format("the method {} is not served here", text::quote(method))});
}

/// It has the form of a policy's refusal, which every client hands to the model.
Response no_such_tool(std::string_view name, const Group& group) {
  const std::string remedy = group.searches
                                 ? fmt::format("Find one with {}, and run it with {}.", kFindTools, kCallTool)
                                 : "Use a name from the list of tools, such as SERVER__TOOL.";
  const std::string words = fmt::format("There is no tool {} here. {}", text::quote(name), remedy);
  return Response::in(
      mcp::refusal_as_result({}, {.code = "not_listed", .rule = "servers", .message = words}));
}

Response no_such(Address::Kind kind, std::string_view shown, const ClientState& client) {
  if (kind == Address::Kind::tool) return no_such_tool(shown, *client.group);
  if (kind == Address::Kind::task) return invalid_params("the task is unknown");
  if (kind == Address::Kind::prompt)
    return invalid_params(fmt::format("there is no prompt {}; use a name from the list", text::quote(shown)));
  Response response = Response::of(
      {200, client.profile.is_stateless() ? mcp::kInvalidParams : mcp::kResourceNotFound,
       fmt::format("there is no resource {}; here a URI begins with its server, as in SERVER+file:///",
                   text::quote(shown))});
  response.error = json::with(response.error, "data", json::with({}, "uri", json::quote(shown)));
  return response;
}

/// Answers `server/discover` for one server, once the link to it is open.
class Discovery final : public Stage {
 public:
  Discovery(Link& link, Call call, Receiver& receiver)
      : Stage(receiver), link_(link), call_(std::move(call)), opened_(link.loop(), [this] { on_opened(); }) {}

  void start() { link_.await(opened_); }

 private:
  void on_opened() {
    if (opened_.value && opened_.value->error_code() == mcp::kNotConnected) {
      respond_with(merged_offer(*link_.client().group, {}));
    } else if (opened_.value) {
      respond(*opened_.value);
    } else if (!link_.is_open()) {
      start();
    } else if (link_.has_session()) {
      respond_with(link_.offer());
    } else {
      follow(link_.send(std::move(call_), *this));
    }
  }

  void respond_with(std::string_view hello) {
    Response response{hello_as_discovery(hello)};
    adapt_for_stateless(response, call_.method);
    respond(std::move(response));
  }

  Link& link_;
  Call call_;
  Link::OpenWaiter opened_;
};

/// Answers `resources/subscribe` once the server has, and hands over the watch if it was taken.
class Subscribing final : public Stage {
 public:
  using Keep = std::function<void(std::unique_ptr<Watch> watch)>;

  Subscribing(Link& link, std::string uri, Watch::OnEvent on_event, Keep keep, Receiver& receiver)
      : Stage(receiver),
        keep_(std::move(keep)),
        watch_(std::make_unique<Watch>(
            link, Topics{.uris = {std::move(uri)}}, [this] { on_started(); }, std::move(on_event))) {}

  void start() {}

 private:
  void on_started() {
    if (watch_->refusal() || watch_->topics().uris.empty()) {
      respond(watch_->refusal().value_or(
          Response::of({200, mcp::kMethodNotFound, "the server takes no subscription to this resource"})));
    } else {
      keep_(std::move(watch_));
      respond({"{}"});
    }
  }

  Keep keep_;
  std::unique_ptr<Watch> watch_;
};

}  // namespace

std::string merged_offer(const Group& group, std::string_view version) {
  json::Members offer;
  offer.text("protocolVersion", version)
      .raw("capabilities",
           R"({"tools":{"listChanged":true},"prompts":{"listChanged":true},)"
           R"("resources":{"subscribe":true,"listChanged":true},"logging":{},"completions":{},)"
           R"("tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}})")
      .raw("serverInfo", json::Members()
                             .text("name", group.name.empty() ? "callgate" : group.name)
                             .text("version", CALLGATE_VERSION)
                             .object());
  return offer.object();
}

void Client::route(Call call, json::Value params, Exchange& exchange) {
  if (call.method == "tools/call" && state_.group->searches) {
    if (state_.profile.is_stateless()) want_logs(params["_meta"][mcp::kLogLevelKey].string());
    use_search(std::move(call), params, exchange);
  } else if (state_.group->merges && mcp::list_asked_by(call.method).any() &&
             !(state_.profile.is_stateless() && call.method == "tasks/list")) {
    list(call, params, exchange);
  } else if (state_.profile.is_stateless()) {
    route_stateless(std::move(call), params, exchange);
  } else {
    route_in_session(std::move(call), params, exchange);
  }
}

void Client::route_in_session(Call call, json::Value params, Exchange& exchange) {
  if (call.method == "ping") {
    exchange.on_response({"{}"});
  } else if (call.method == "logging/setLevel") {
    const auto level = params["level"].string();
    if (severity(level)) want_logs(level);
    exchange.on_response(severity(level)
                             ? Response{"{}"}
                             : invalid_params("params.level must be a level of logging, such as info"));
  } else if (call.method == "resources/subscribe") {
    subscribe(call, exchange);
  } else if (call.method == "resources/unsubscribe") {
    subscriptions_.erase(std::string(params["uri"].string()));
    exchange.on_response({"{}"});
  } else if (text::is_among(call.method, {"server/discover", "subscriptions/listen"})) {
    exchange.on_response(no_such_method(call.method));
  } else {
    forward(std::move(call), exchange);
  }
}

void Client::route_stateless(Call call, json::Value params, Exchange& exchange) {
  want_logs(params["_meta"][mcp::kLogLevelKey].string());
  if (call.method == "server/discover" && state_.group->merges) {
    std::string discovery = hello_as_discovery(merged_offer(*state_.group, {}));
    const auto capabilities = json::find_span(discovery, {"capabilities"});
    discovery = json::splice(
        discovery,
        {{capabilities, json::with(capabilities, "extensions", R"({"io.modelcontextprotocol/tasks":{}})")}});
    exchange.on_response(adapted({std::move(discovery)}, call.method));
  } else if (call.method == "server/discover") {
    exchange.attach(start<Discovery>(link_to(state_.group->servers.front()), std::move(call), exchange));
  } else if (call.method == "subscriptions/listen") {
    open_stream(Topics::of(params["notifications"]), exchange);
  } else if (text::is_among(call.method, {"initialize", "ping", "logging/setLevel", "resources/subscribe",
                                          "resources/unsubscribe", "tasks/list", "tasks/result"})) {
    exchange.on_response(no_such_method(call.method));
  } else {
    forward(std::move(call), exchange);
  }
}

void Client::forward(Call call, Exchange& exchange) {
  if (!state_.group->merges) {
    exchange.link = &link_to(state_.group->servers.front());
    exchange.attach(exchange.link->send(std::move(call), exchange));
    return;
  }
  auto address = Address::in(call);
  if (!address) {
    exchange.on_response(no_such_method(call.method));
    return;
  }
  exchange.link = find([&](const Names& names) { return address->on(names); }).link;
  if (exchange.link == nullptr) {
    exchange.on_response(no_such(address->kind, address->shown, state_));
  } else {
    exchange.attach(send_merged(*exchange.link, std::move(call), std::move(*address), exchange));
  }
}

void Client::list(const Call& call, json::Value params, Exchange& exchange) {
  const mcp::ListKind& kind = *std::ranges::find(mcp::kLists, call.method, &mcp::ListKind::method);
  if (!params["cursor"].string().empty()) {
    exchange.on_response(invalid_params("the cursor is unknown; a list here has one page"));
  } else if (kind.list == mcp::List::tools && state_.group->searches) {
    std::vector<std::string> names;
    for (const auto& server : state_.group->servers) {
      if (may_use(*server)) names.push_back(server->name);
    }
    exchange.on_response(adapted({search_tools(names)}, kind.method));
  } else {
    const auto present = [this, &kind](const Gathered& all) {
      return adapted(list_of(kind, all.entries), kind.method);
    };
    exchange.attach(gather(context_.loop, all_links(), kind.list, present, exchange));
  }
}

void Client::use_search(Call call, json::Value params, Exchange& exchange) {
  const auto tool = params["name"].string();
  const json::Value arguments = params["arguments"];
  if (tool == kFindTools) {
    const auto most =
        std::clamp<std::int64_t>(arguments["limit"].whole_number().value_or(kUsualFound), 1, kMostFound);
    const auto present = [most, query = std::string(arguments["query"].string())](const Gathered& tools) {
      return found_among(tools, query, static_cast<std::size_t>(most));
    };
    if (arguments["query"].is(json::Type::string)) {
      exchange.attach(gather(context_.loop, all_links(), mcp::List::tools, present, exchange));
    } else {
      exchange.on_response(tool_result(R"(Give a few words as "query", or "" for any tools.)", true));
    }
    return;
  }
  const json::Value inner = arguments["arguments"];
  if (tool != kCallTool) {
    exchange.on_response(no_such_tool(tool, *state_.group));
  } else if (!arguments["name"].is(json::Type::string) || (inner.given() && !inner.is(json::Type::object)) ||
             arguments.size() > (inner.exists() ? 2U : 1U)) {
    exchange.on_response(tool_result(
        R"(Give the tool's name as "name", and all its arguments in the object "arguments".)", true));
  } else {
    const auto given = json::find_span(call.params, {"arguments"});
    call.params = json::splice(
        call.params, {{json::find_span(call.params, {"name"}), std::string(json::find_span(given, {"name"}))},
                      {given, std::string(inner.given() ? json::find_span(given, {"arguments"}) : "{}")}});
    call.has_mirror = false;
    forward(std::move(call), exchange);
  }
}

void Client::subscribe(const Call& call, Exchange& exchange) {
  const std::string shown = json::unquote(json::find_span(call.params, {"uri"}));
  const auto [link, own] = state_.group->merges
                               ? find([&shown](const Names& names) { return names.own_uri(shown); })
                               : Target{&link_to(state_.group->servers.front()), shown};
  if (link == nullptr) {
    exchange.on_response(no_such(Address::Kind::uri, shown, state_));
  } else if (subscriptions_.size() >= Topics::kMost || shown.size() > Topics::kLongest) {
    exchange.on_response(invalid_params(
        fmt::format("a session may subscribe to {} URIs of up to {} bytes; unsubscribe from some",
                    Topics::kMost, Topics::kLongest)));
  } else {
    const auto on_event = [this, link = link](Message message) {
      if (!streams_.empty()) streams_.front().tell(*link, std::move(message));
    };
    const auto keep = [this, shown](std::unique_ptr<Watch> watch) {
      subscriptions_[shown] = std::move(watch);
    };
    exchange.attach(start<Subscribing>(*link, own, on_event, keep, exchange));
  }
}

void Client::open_stream(Topics topics, Exchange& exchange) {
  if (!topics.fit()) {
    exchange.on_response(invalid_params(
        fmt::format("a subscription may name {} resources and tasks of up to {} bytes; name fewer",
                    Topics::kMost, Topics::kLongest)));
    return;
  }
  exchange.insist_on_stream();
  // A session's stream is no reason to open a server's session.
  if (!topics.all || !state_.group->merges) std::ignore = all_links();
  const auto stream =
      std::make_shared<Stream>(context_.loop, state_, exchange.id(), std::move(topics), exchange);
  streams_.push_back(*stream);
  for (auto& [server, link] : links_) stream->watch(link);
  stream->start();
  exchange.attach(net::FlowPtr(stream));
}

/// Requests without a session share the server's, which logs what any of them has asked for.
void Client::want_logs(std::string_view level) {
  const auto wanted = severity(level);
  const auto present = severity(state_.log_level);
  if (!wanted || (state_.profile.is_stateless() && present && *present <= *wanted)) return;
  state_.log_level = level;
  for (auto& [server, link] : links_) link.prepare();
}

Response Client::adapted(Response response, std::string_view method) const {
  if (state_.profile.is_stateless()) adapt_for_stateless(response, method);
  return response;
}

}  // namespace callgate::router
