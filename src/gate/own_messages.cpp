#include "callgate/gate/own_messages.h"

#include <nlohmann/json.hpp>

#include "callgate/mcp/lists.h"
#include "callgate/mcp/mirror.h"

namespace callgate::gate {
namespace {

json::Tree client_info() {
  return {{"name", "callgate"}, {"version", "1"}};
}

}  // namespace

Judged OwnMessages::post(std::string_view method, const mcp::Id& id, json::Tree params) const {
  Judged judged;
  judged.id_ = id;
  judged.kind_ = id ? mcp::Kind::request : mcp::Kind::notification;
  judged.method_ = mcp::look_up_method(method).method;
  judged.stateless_ = mcp::is_stateless_revision(version_);
  Request& request = judged.request_;
  if (call_ != nullptr)
    request = {.headers = mcp::without_mirror(call_->headers),
               .caller = call_->caller,
               .credentials = call_->credentials,
               .address = call_->address,
               .has_mirror = call_->has_mirror};
  const Headers usual{
      {"Content-Type", "application/json"},
      {"Accept", mcp::kJsonOrEvents},
      {mcp::kVersionHeader, judged.method_ == mcp::Method::initialize ? "" : std::string_view(version_)}};
  for (const auto [name, value] : usual) {
    if (!value.empty() && !request.headers.find(name)) request.headers.add(name, value);
  }
  if (!session_.empty()) request.session = session_;
  if (judged.stateless_) {
    request.headers.add(mcp::kMethodHeader, method);
    params["_meta"] = {{mcp::kVersionKey, version_},
                       {mcp::kCapabilitiesKey, json::Tree::object()},
                       {mcp::kClientInfoKey, client_info()}};
  }
  json::Tree message{{"jsonrpc", "2.0"}};
  if (id) message["id"] = json::verbatim(id.text());
  message["method"] = method;
  message["params"] = params.is_null() ? json::Tree::object() : std::move(params);
  request.body = json::dump(message);
  return judged;
}

Judged OwnMessages::hello() const {
  const auto id = mcp::Id::from_integer(0);
  if (mcp::is_stateless_revision(version_)) return post("server/discover", id, {});
  // Some servers list more tools to a client that has these.
  const auto capabilities = json::Tree::parse(R"({"sampling":{},"elicitation":{"form":{},"url":{}}})");
  return post("initialize", id,
              {{"protocolVersion", version_}, {"capabilities", capabilities}, {"clientInfo", client_info()}});
}

Judged OwnMessages::initialized() const {
  return post("notifications/initialized", {}, {});
}

Judged OwnMessages::list(std::string_view method, const mcp::Id& id,
                         const std::optional<std::string>& cursor) const {
  if (mcp::list_asked_by(method).none()) throw std::logic_error("that method does not ask for a list");
  return post(method, id, cursor ? json::Tree{{"cursor", *cursor}} : json::Tree());
}

Judged OwnMessages::end_session() const {
  Judged judged;
  judged.request_ = {.verb = Verb::end_session, .session = session_};
  judged.request_.headers.add(mcp::kVersionHeader, version_);
  return judged;
}

Judged OwnMessages::open_stream() {
  Judged judged;
  judged.request_.verb = Verb::listen;
  return judged;
}

Judged OwnMessages::error_reply(const mcp::Id& question, const mcp::Error& error) {
  Judged judged;
  judged.request_.body = mcp::error_reply(question, error);
  judged.kind_ = mcp::Kind::response;
  return judged;
}

Judged OwnMessages::cancellation(const mcp::Id& request, std::string_view reason) {
  Judged judged;
  judged.request_.body = mcp::cancellation(request, reason);
  judged.method_ = mcp::Method::cancelled;
  return judged;
}

}  // namespace callgate::gate
