#include "callgate/frontend/http.h"

#include <fmt/format.h>

#include <utility>

#include "callgate/base/unicode.h"
#include "callgate/base/url.h"
#include "callgate/mcp/mirror.h"
#include "callgate/mcp/outline.h"
#include "connect_pages.h"
#include "endpoints.h"
#include "http_reply.h"
#include "old_stream.h"

namespace callgate::frontend {
namespace {

std::optional<gate::Verb> verb_of(std::string_view method) {
  if (method == "POST") return gate::Verb::post;
  if (method == "GET") return gate::Verb::listen;
  if (method == "DELETE") return gate::Verb::end_session;
  return std::nullopt;
}

using gate::Occupancy;

/// What a request on the old transport is counted by once its POST has been answered.
struct Outstanding {
  Quota::Claim connection;
  Lease body;
  /// Keeps the count alive, as this may outlast a reload.
  std::shared_ptr<const void> server;
  Occupancy occupancy;
};

class Handler final : public net::HttpHandler {
 public:
  Handler(const Site& site, net::HttpResponder& responder)
      : site_(site),
        responder_(responder),
        reply_(responder, address_),
        connection_(site.traffic.connections) {}
  ~Handler() override { release_request(); }

  [[nodiscard]] bool authenticates() const override { return realm().auth.any(); }

  void on_head(const net::HttpHead& head) override {
    reply_.reset(site_.request_policy->cors_fields(head));
    from_proxy_ = site_.request_policy->settings().is_proxy(responder_.peer());
    address_ = responder_.peer();
    if (from_proxy_)
      address_ = site_.request_policy->settings().address_behind(responder_.peer(), head.headers);
    if (const auto error = RequestPolicy::check_ambiguity(head)) {
      responder_.close_after_answer();
      reply_.refuse(*error);
      return;
    }
    const auto path = head.path();
    target_ = RequestTarget::of(path);
    if (target_.endpoint == nullptr &&
        answer_health_check(head, site_.loop_context.process.audit, responder_))
      return;
    if (target_.endpoint == nullptr && ConnectPages::serves(site_, path)) {
      pages_ = std::make_unique<ConnectPages>(site_, responder_, address_);
      pages_->on_head(head);
    } else if (const auto error = site_.request_policy->check_origin(head)) {
      reply_.refuse(*error);
    } else if (path.starts_with(kMetadataPath) && !realm().auth.issuers.empty()) {
      describe_resource(head, path.substr(kMetadataPath.size()));
    } else if (!is_served(target_)) {
      refuse_path(path);
    } else if (head.is("OPTIONS")) {
      answer_preflight(head, target_.endpoint->methods);
    } else {
      authenticate(head);
    }
  }

  void on_request(net::HttpHead& head, std::string body, Lease lease) override {
    if (pages_) {
      pages_->on_request(head, body);
      return;
    }
    // A body may take its time, and a reload or a revocation come meanwhile.
    if (head.has_body && !site_.authenticator.knows(*caller_)) {
      refuse_caller(identity::Verdict::invalid("your access was withdrawn"), true);
      return;
    }
    Route* route = find_route();
    if (route == nullptr || !occupy(*route, body)) return;
    gate::Request request{.verb = verb_,
                          .body = std::move(body),
                          .lease = std::move(lease),
                          .headers = site_.request_policy->passable(
                              head.headers, route->access.passed_headers, passes_authorization(*route)),
                          .caller = caller_,
                          .address = address_};
    if (const auto session = head.headers.find(mcp::kSessionHeader)) request.session = *session;

    if (target_.endpoint == &kStreamable) {
      reply_.follow(route->service.submit(std::move(request), reply_));
    } else if (target_.endpoint == &kOldStream) {
      const std::string endpoint =
          site_.request_policy->settings().public_path + std::string(kOldMessage.path) + target_.suffix();
      old_stream_ = std::make_unique<OldStream>(*route, request, endpoint, responder_, reply_);
    } else {
      post_old_style(parse_form(head.query()).value_or(Form())["sessionId"], std::move(request));
    }
  }

  void on_fault(const net::HttpFault& fault) override {
    awaiting_verdict_.reset();
    pages_.reset();
    if (address_.empty()) address_ = responder_.peer();
    reply_.refuse(
        {fault.status, fault.status < 500 && fault.status != 429 ? mcp::kInvalidRequest : mcp::kInternalError,
         fault.message},
        fault.status == 429 ? "Retry-After: 1\r\n" : "");
  }

  void on_drained() override {
    reply_.on_drained();
    if (old_stream_) old_stream_->on_drained();
  }

  void on_answered() override {
    release_request();
    // A balancer's connection serves many callers in turn.
    if (from_proxy_) connection_.release();
  }

 private:
  [[nodiscard]] const identity::Realm& realm() const { return site_.authenticator.realm(); }

  [[nodiscard]] bool is_served(const RequestTarget& target) const {
    if (target.endpoint == nullptr) return false;
    return site_.is_single() ? target.server.empty()
                             : !target.server.empty() || target.endpoint == &kStreamable;
  }

  void release_request() {
    old_stream_.reset();
    pages_.reset();
    caller_.reset();
    occupancy_.reset();
    if (route_ != nullptr) --route_->users;
    route_ = nullptr;
  }

  /// At a group's URL, a token that is meant for one server would reach them all.
  [[nodiscard]] bool passes_authorization(const Route& route) const {
    return !caller_->authenticated() &&
           (route.gate != nullptr || text::is_among("authorization", route.access.passed_headers));
  }

  void authenticate(const net::HttpHead& head) {
    const auto authorization = head.headers.find("Authorization");
    const auto token = identity::bearer_token(authorization.value_or(""));
    if (const auto verdict = site_.authenticator.check(token)) {
      admit(head, *verdict);
      return;
    }
    responder_.suspend();
    const auto go_on = [this, &head](const identity::Verdict& verdict) {
      if (admit(head, verdict)) responder_.read_on();
    };
    site_.authenticator.look_up(std::string(token), awaiting_verdict_.emplace().guard(go_on));
  }

  /// False if the request has had its answer.
  bool admit(const net::HttpHead& head, const identity::Verdict& verdict) {
    caller_ = verdict.caller;
    const Endpoint& endpoint = *target_.endpoint;
    const auto verb = verb_of(head.method);
    if (caller_) responder_.vouch(caller_->account_in(site_.loop_context.process.budget).owner);
    if (!caller_) {
      refuse_caller(verdict, head.headers.find("Authorization").has_value());
    } else if (!claim_connection(connection_) || find_route() == nullptr) {
      return false;
    } else if (!verb || (&endpoint != &kStreamable && head.method != endpoint.methods)) {
      refuse_method(head, endpoint.methods);
    } else if (const auto error =
                   verb == gate::Verb::post ? RequestPolicy::check_media_type(head) : std::nullopt) {
      reply_.refuse(*error);
    } else {
      verb_ = *verb;
      return true;
    }
    return false;
  }

  /// Refuses the request and returns false if the caller has too many connections.
  bool claim_connection(Quota::Claim& claim, const mcp::Id& id = {}) {
    const std::size_t most = site_.request_policy->settings().connections_per_caller;
    if (!caller_->is_individual() || claim.claim_for(caller_->id, most)) return true;
    // The next connection may come before this one has closed, with what the open requests wait for.
    connection_.release();
    responder_.close_after_answer();
    reply_.refuse(
        {429, mcp::kInternalError,
         fmt::format("{} has {} connections and requests open, the most that one caller may; end some",
                     caller_->name, most)},
        "Retry-After: 1\r\n", id);
    return false;
  }

  void note_auth_failure(int status, std::string_view reason, std::string_view holder = {}) {
    ++site_.traffic.auth_failures;
    const auto route = site_.routes.find(target_.server);
    const gate::Gate* gate = route != site_.routes.end() ? route->second->gate : nullptr;
    site_.loop_context.recorder.add_auth_failure(
        {address_, reason, status, caller_ ? std::string_view(caller_->name) : holder,
         gate != nullptr ? std::string_view(gate->settings().name) : ""});
  }

  void refuse_caller(const identity::Verdict& verdict, bool tried) {
    responder_.close_after_answer();
    if (verdict.status == 503) {
      reply_.refuse({503, mcp::kInternalError, verdict.reason}, "Retry-After: 2\r\n");
      return;
    }
    note_auth_failure(verdict.status, verdict.reason, verdict.holder);
    const char* error = verdict.status == 403 ? "insufficient_scope" : "invalid_token";
    const char* remedy = realm().auth.issuers.empty()
                             ? "send `Authorization: Bearer` and a token from callgate's operator"
                             : "sign in, and send `Authorization: Bearer` and the access token";
    reply_.refuse({verdict.status, mcp::kInvalidRequest, fmt::format("{}; {}", verdict.reason, remedy)},
                  challenge_field(realm(), target_, tried ? error : ""));
  }

  /// Null if the request has had its answer instead.
  Route* find_route() {
    const auto found = site_.routes.find(target_.server);
    if (found == site_.routes.end()) {
      reply_.refuse({404, mcp::kInvalidRequest,
                     fmt::format("there is no server or group {}; ask the operator for its name",
                                 text::quote(target_.server))});
    } else if (found->second->gate == nullptr) {
      return find_group(*found->second);
    } else if (caller_->may_use(target_.server, found->second->access.roles)) {
      return found->second;
    } else {
      forbid("the server " + target_.server);
    }
    return nullptr;
  }

  Route* find_group(Route& group) {
    if (target_.endpoint != &kStreamable) {
      reply_.refuse(
          {404, mcp::kInvalidRequest, fmt::format("a group is served only at /mcp{}", target_.suffix())});
    } else if (group.admits(caller_)) {
      return &group;
    } else {
      forbid("any server at /mcp" + target_.suffix());
    }
    return nullptr;
  }

  void forbid(std::string_view what) {
    if (caller_->kind == identity::Caller::Kind::jwt && !caller_->may_use(target_.server, {})) {
      refuse_caller(identity::Verdict::invalid("the token's audience is not this server"), true);
      return;
    }
    const auto why = fmt::format("{} may not use {}", caller_->name, what);
    note_auth_failure(403, why);
    reply_.refuse({403, mcp::kInvalidRequest, why + "; ask the operator for a grant or role that covers it"});
  }

  bool occupy(Route& route, std::string_view body) {
    route_ = &route;
    ++route.users;
    const std::size_t most = route.access.max_requests;
    if (most == 0 && !route.is_watched) return true;
    occupancy_.reset(route.requests.get());
    const std::size_t open = ++*occupancy_;
    if (open <= most || most == 0) return true;
    // The open requests may be waiting for just such a message, so those have as many places again.
    const auto outline = mcp::Outline::of(body);
    if (open <= 2 * most && (outline.is_response() || (outline.cancelled_id() && !outline.id()))) return true;
    responder_.close_after_answer();
    reply_.refuse({503, mcp::kInternalError,
                   fmt::format("this server has {} requests open; retry, or raise its max_requests", most)},
                  {}, outline.request_id());
    return false;
  }

  /// What is malformed is refused here, with its status. All other answers come on the stream.
  void post_old_style(const std::string& session, gate::Request request) {
    json::Reader reader;
    const mcp::Message message = mcp::read_message(reader, request.body);
    request.session.reset();
    if (!message.error && message.kind == mcp::Kind::request) {
      Quota::Claim connection(site_.traffic.connections);
      if (!claim_connection(connection, message.id)) return;
      request.claims = std::make_shared<Outstanding>(Outstanding{
          std::move(connection), std::move(request.lease), route_->requests, std::move(occupancy_)});
    }
    if (const auto error =
            message.error ? message.error : route_->old_streams->deliver(session, std::move(request))) {
      reply_.refuse(*error, {}, message.error || message.kind == mcp::Kind::request ? message.id : mcp::Id());
    } else {
      reply_.send_text(202, "Accepted");
    }
  }

  void describe_resource(const net::HttpHead& head, std::string_view path) {
    const RequestTarget target = RequestTarget::of(path);
    if (!path.empty() && target.endpoint == nullptr) {
      refuse_path(head.path());
    } else if (head.is("OPTIONS")) {
      answer_preflight(head, "GET");
    } else if (head.only_reads()) {
      reply_.send_json(resource_metadata(realm(), target));
    } else {
      refuse_method(head, "GET");
    }
  }

  void refuse_path(std::string_view path) {
    reply_.refuse({404, mcp::kInvalidRequest,
                   fmt::format("nothing is served at {}; use /mcp{}", text::quote(path),
                               site_.is_single() ? "" : " or /mcp/NAME")});
  }

  void refuse_method(const net::HttpHead& head, std::string_view methods) {
    reply_.refuse({405, mcp::kInvalidRequest,
                   fmt::format("the method {} is not served at {}; use {}", text::quote(head.method),
                               head.path(), methods)},
                  fmt::format("Allow: {}\r\n", methods));
  }

  void answer_preflight(const net::HttpHead& head, std::string_view methods) {
    Buffer fields;
    append_field(fields, "Allow", methods);
    append_field(fields, "Access-Control-Allow-Methods", methods);
    if (const auto asked = head.headers.find("Access-Control-Request-Headers")) {
      append_field(fields, "Access-Control-Allow-Headers", *asked);
    }
    reply_.send_text(204, "", view(fields));
  }

  const Site& site_;
  net::HttpResponder& responder_;
  std::string address_;
  HttpReply reply_;
  Quota::Claim connection_;
  std::unique_ptr<OldStream> old_stream_;
  std::unique_ptr<ConnectPages> pages_;
  std::optional<net::Lifetime> awaiting_verdict_;
  RequestTarget target_;
  Route* route_ = nullptr;
  Occupancy occupancy_;
  identity::CallerPtr caller_;
  gate::Verb verb_ = gate::Verb::post;
  bool from_proxy_ = false;
};

}  // namespace

std::unique_ptr<net::HttpHandler> make_http_handler(const Site& site, net::HttpResponder& responder) {
  return std::make_unique<Handler>(site, responder);
}

}  // namespace callgate::frontend
