#include "callgate/gate/own_messages.h"

#include <fmt/core.h>

#include "callgate/json/spans.h"
#include "callgate/mcp/lists.h"
#include "callgate/mcp/mirror.h"

namespace callgate::gate {
namespace {

/// Some servers list more tools to a client that has these.
constexpr std::string_view kCapabilities = R"({"sampling":{},"elicitation":{"form":{},"url":{}}})";
constexpr std::string_view kClient = R"({"name":"callgate","version":"1"})";

}  // namespace

Judged OwnMessages::post(std::string_view method, const mcp::Id& id, std::string params) const {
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
    params +=
        fmt::format(R"({}"_meta":{{"{}":{},"{}":{{}},"{}":{}}})", params.empty() ? "" : ",", mcp::kVersionKey,
                    json::quote(version_), mcp::kCapabilitiesKey, mcp::kClientInfoKey, kClient);
  }
  request.body = fmt::format(R"({{"jsonrpc":"2.0",{}"method":"{}","params":{{{}}}}})",
                             id ? fmt::format(R"("id":{},)", id.text()) : "", method, params);
  return judged;
}

Judged OwnMessages::hello() const {
  const auto id = mcp::Id::from_integer(0);
  if (mcp::is_stateless_revision(version_)) return post("server/discover", id, "");
  return post("initialize", id,
              fmt::format(R"("protocolVersion":{},"capabilities":{},"clientInfo":{})", json::quote(version_),
                          kCapabilities, kClient));
}

Judged OwnMessages::initialized() const {
  return post("notifications/initialized", {}, "");
}

Judged OwnMessages::list(std::string_view method, const mcp::Id& id,
                         const std::optional<std::string>& cursor) const {
  if (mcp::list_asked_by(method).none()) throw std::logic_error("an inquiry can only list");
  return post(method, id, cursor ? R"("cursor":)" + json::quote(*cursor) : "");
}

Judged OwnMessages::end_session() const {
  Judged judged;
  judged.request_ = {.verb = Verb::end_session, .session = session_};
  judged.request_.headers.add(mcp::kVersionHeader, version_);
  return judged;
}

}  // namespace callgate::gate
