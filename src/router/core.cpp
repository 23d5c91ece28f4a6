#include "core.h"

#include <fmt/format.h>

#include "callgate/approval/question.h"
#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/gate/cross_thread.h"
#include "callgate/gate/error_texts.h"
#include "callgate/gate/http_rules.h"
#include "callgate/json/fingerprint.h"
#include "callgate/json/owned.h"
#include "callgate/json/writer.h"
#include "callgate/mcp/mirror.h"

namespace callgate::router {
namespace {

/// It drops the reply to a request that nobody waits for.
class NullSink final : public gate::ReplySink {
  void on_head(gate::ReplyHead /*head*/) override {}
  void on_piece(std::string_view /*piece*/) override {}
  void on_message(std::string_view /*rest*/, const mcp::EventFields& /*fields*/) override {}
  void on_end() override {}
};

/// Whether it may be part of a credential, which clients that share a server's session must have in common.
bool tells_clients_apart(std::string_view header) {
  return !text::istarts_with(header, "Mcp-") && !text::iequals(header, "Accept") &&
         !text::iequals(header, "Content-Type") && !gate::is_header_among(header, kCommonHeaders);
}

void refuse_version(gate::ReplySink& sink, const mcp::Id& id, std::string_view version) {
  Response response = Response::of(
      {400, mcp::kUnsupportedVersion,
       fmt::format("the revision {} is not served; use {}", text::quote(version), mcp::kFirstStateless)});
  response.error = json::with(response.error, "data",
                              json::Members()
                                  .texts("supported", {std::string(mcp::kFirstStateless)})
                                  .text("requested", version)
                                  .object());
  reply(sink, {.status = response.status}, response.text(id));
}

}  // namespace

bool is_stateless(const gate::Request& request) {
  return mcp::is_stateless_revision(request.headers.find(mcp::kVersionHeader).value_or(""));
}

Profile profile_in_hello(const mcp::Message& hello) {
  const auto wanted = hello.params["protocolVersion"].string();
  return Profile::of(wanted.empty() || mcp::is_stateless_revision(wanted) ? mcp::kLastWithSessions : wanted,
                     hello.params["capabilities"], hello.params["clientInfo"]);
}

std::shared_ptr<const Group> Router::Core::group(const std::string& route) const {
  const auto found = groups_.find(route);
  return found != groups_.end() ? found->second : nullptr;
}

Router::Core& Router::Core::home_of(std::string_view key) {
  return *peers_[peers_.size() == 1 ? 0 : std::hash<std::string_view>()(key) % peers_.size()];
}

Router::Core& Router::Core::home_of(const gate::Request& request) {
  if (is_stateless(request))
    return home_of(request.caller->is_individual() ? request.caller->id : request.address);
  return request.session ? home_of(*request.session) : *this;
}

net::FlowPtr Router::Core::submit(const std::string& route, gate::Request&& request, gate::ReplySink& sink) {
  Core& home = home_of(request);
  if (&home == this) return serve(route, std::move(request), sink);
  return gate::cross_thread(
      context_.loop, home.context_.loop, sink,
      [&home, route, request = std::make_shared<gate::Request>(std::move(request))](gate::ReplySink& far) {
        return home.serve(route, std::move(*request), far);
      });
}

/// Only notifications and the ends of sessions come this way, and those are done at once.
void Router::Core::submit_unattended(const std::string& route, gate::Request request) {
  Core& home = home_of(request);
  ++context_.process.unattended;
  home.context_.loop.mailbox().post(
      [&home, route, request = std::make_shared<gate::Request>(std::move(request))] {
        NullSink no_sink;
        std::ignore = home.serve(route, std::move(*request), no_sink);
        --home.context_.process.unattended;
      });
}

net::FlowPtr Router::Core::serve(const std::string& route, gate::Request&& request, gate::ReplySink& sink) {
  const auto group = this->group(route);
  const bool is_post = request.verb == gate::Verb::post;
  const mcp::Message message = is_post ? mcp::read_message(reader_, request.body) : mcp::Message();
  const mcp::Id id = message.error || message.kind == mcp::Kind::request ? message.id : mcp::Id();
  const auto version = request.headers.find(mcp::kVersionHeader).value_or("");
  const bool stateless = mcp::is_stateless_revision(version);
  const bool opens = message.is(mcp::Method::initialize) && id && message.version.empty();
  auto error = message.error;
  if (!error && is_post) error = mcp::check_mirror(request.headers, message);
  if (!error && !group)
    error = {404, mcp::kInvalidRequest, "nothing is served here any more; ask the operator"};
  if (!error && !takes_streams_ &&
      (request.verb == gate::Verb::listen || message.is(mcp::Method::subscriptions_listen)))
    error = {503, mcp::kInternalError, gate::kShuttingDown};

  net::FlowPtr flow;
  if (error) {
    refuse(sink, id, *error);
  } else if (opens && group->merges) {
    const Profile profile = profile_in_hello(message);
    open_session(*group, profile, *request.caller, id, merged_offer(*group, profile.version), sink);
  } else if (stateless && version != mcp::kFirstStateless) {
    refuse_version(sink, id, version);
  } else if (stateless && is_post && !id) {
    reply(sink, {.status = 202}, {});
  } else {
    const auto found =
        stateless && is_post ? find_stateless(group, request, message) : find_session(group, request);
    if (const auto* why = std::get_if<mcp::Error>(&found)) {
      refuse(sink, id, *why);
    } else if (request.verb == gate::Verb::end_session) {
      end_session(*std::get<Client*>(found), sink);
    } else {
      flow = std::get<Client*>(found)->submit(std::move(request), message, sink);
    }
  }
  reader_.shrink();
  return flow;
}

void Router::Core::end_session(Client& client, gate::ReplySink& sink) {
  clients_.note_ended(client.key());
  clients_.close(client, Response::of({200, mcp::kInternalError, gate::kSessionEndedUnanswered}));
  reply(sink, {}, {});
}

identity::SessionIds Router::Core::session_ids(const Group& group) const {
  return {context_.process.store.session_keys().keys, "router " + group.name};
}

void Router::Core::open_session(const Group& group, const Profile& profile, const identity::Caller& caller,
                                const mcp::Id& id, std::string offer, gate::ReplySink& sink) {
  const identity::SessionIds ids = session_ids(group);
  std::string session;
  // A client mostly keeps to one connection, and its requests then stay on one thread.
  while (session.empty() || &home_of(session) != this)
    session = std::string(kSessionPrefix) + ids.mint(profile.text(), caller);
  reply(sink, {.session = std::move(session)}, Response{std::move(offer)}.text(id));
}

std::variant<Client*, mcp::Error> Router::Core::find_session(const std::shared_ptr<const Group>& group,
                                                             const gate::Request& request) {
  if (!request.session || is_stateless(request)) {
    return mcp::Error{request.verb == gate::Verb::post ? 400 : 405, mcp::kInvalidRequest,
                      gate::kSessionNeeded};
  }
  const std::string& key = *request.session;
  const auto unknown = [] { return mcp::Error{404, mcp::kInvalidRequest, gate::kSessionUnknown}; };
  if (!key.starts_with(kSessionPrefix)) return unknown();
  if (Client* known = clients_.find(key)) {
    if (known->caller().id == request.caller->id && known->state().group == group) return known;
    return unknown();
  }
  const auto session = clients_.has_ended(key)
                           ? std::nullopt
                           : session_ids(*group).open(key.substr(kSessionPrefix.size()), *request.caller);
  if (session)
    return add(key, {.profile = Profile::parse(session->upstream),
                     .session = session->nonce,
                     .sender = std::make_shared<Sender>(request.caller),
                     .group = group});
  if (context_.process.store.session_keys().shared) return unknown();
  return mcp::Error{503, mcp::kInternalError, gate::kSessionUnchecked};
}

std::variant<Client*, mcp::Error> Router::Core::find_stateless(const std::shared_ptr<const Group>& group,
                                                               const gate::Request& request,
                                                               const mcp::Message& message) {
  constexpr std::size_t kLongestKey = 512;
  const json::Value capabilities = message.params["_meta"][mcp::kCapabilitiesKey];
  const json::Value info = message.params["_meta"][mcp::kClientInfoKey];
  if (!capabilities.is(json::Type::object))
    return mcp::Error{400, mcp::kInvalidParams,
                      fmt::format("params._meta needs the object \"{}\"", mcp::kCapabilitiesKey)};
  Buffer parts;
  append(parts, group->merges ? "\n" : "\r", group->name, "\n",
         request.caller->is_individual() ? "" : request.address, "\n");
  json::append_quoted(parts, request.caller->id);
  // Two tokens of one subject may open different servers.
  if (request.caller->kind == identity::Caller::Kind::jwt)
    append(parts, json::list(request.caller->roles, json::quote),
           json::list(request.caller->servers, json::quote));
  json::append_fingerprint(parts, capabilities);
  json::append_fingerprint(parts, info);
  for (const auto [name, value] : request.headers) {
    if (tells_clients_apart(name)) append(parts, name, ":", value, "\n");
  }
  std::string key =
      parts.size() <= kLongestKey ? std::string(view(parts)) : "\t" + crypto::sha256(view(parts));
  if (Client* known = clients_.find(key)) return known;
  return add(std::move(key), {.profile = Profile::of(mcp::kFirstStateless, capabilities, info),
                              .sender = std::make_shared<Sender>(request.caller),
                              .group = group});
}

std::variant<Client*, mcp::Error> Router::Core::add(std::string key, ClientState state) {
  state.can_elicit = approval::can_be_asked(json::parse(state.profile.capabilities).value());
  if (Client* client = clients_.add(std::move(key), std::move(state))) return client;
  return mcp::Error{429, mcp::kInternalError, "there are too many sessions with requests open; end some"};
}

}  // namespace callgate::router
