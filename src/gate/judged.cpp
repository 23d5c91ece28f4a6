#include "callgate/gate/judged.h"

#include <fmt/core.h>

#include "callgate/json/spans.h"
#include "callgate/mcp/lines.h"

namespace callgate::gate {

std::optional<Judged> Judged::again() const {
  if (method_ != mcp::Method::initialize || !id_ || stateless_ || request_.session) return std::nullopt;
  Judged copy;
  copy.request_ = {.body = request_.body,
                   .headers = request_.headers,
                   .caller = request_.caller,
                   .credentials = request_.credentials,
                   .waiting_sessions = request_.waiting_sessions};
  copy.id_ = id_;
  copy.kind_ = kind_;
  copy.method_ = method_;
  return copy;
}

void Judged::renumber(std::uint64_t number) {
  const std::string& body = request_.body;
  const bool is_request = kind_ == mcp::Kind::request;
  std::vector<json::Edit> edits{
      {is_request ? json::find_span(body, {"id"}) : json::find_span(body, {"params", "requestId"}),
       std::to_string(number)}};
  // The token carries the client's own, since a task's progress goes on after its request is answered.
  if (const auto token = json::find_span(body, {"params", "_meta", "progressToken"});
      is_request && mcp::Id::from_text(token))
    edits.push_back({token, json::quote(fmt::format("{}:{}", number, token))});
  request_.body = json::splice(body, std::move(edits));
}

void Judged::put_on_one_line() {
  mcp::put_on_one_line(request_.body);
}

void Judged::readdress(Headers headers, std::shared_ptr<const CallerCredentials> credentials) {
  request_.session.reset();
  request_.headers = std::move(headers);
  request_.credentials = std::move(credentials);
}

}  // namespace callgate::gate
