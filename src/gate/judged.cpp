#include "callgate/gate/judged.h"

#include <fmt/format.h>

#include "callgate/base/text.h"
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

void Judged::carry_trace(std::string_view traceparent, std::string_view state) {
  Headers& headers = request_.headers;
  if (headers.find("traceparent")) {
    for (const auto [name, value] : std::exchange(headers, {})) {
      if (!text::iequals(name, "traceparent")) headers.add(name, value);
    }
  }
  headers.add("traceparent", traceparent);

  const auto params = json::find_span(request_.body, {"params"});
  const auto meta = json::find_span(params, {"_meta"});
  if ((!params.empty() && !params.starts_with('{')) || (!meta.empty() && !meta.starts_with('{'))) return;
  std::string traced = json::with(meta, "traceparent", json::quote(traceparent));
  if (!state.empty()) traced = json::with(traced, "tracestate", json::quote(state));
  if (!meta.empty()) {
    request_.body = json::splice(request_.body, {{meta, std::move(traced)}});
  } else if (!params.empty()) {
    const bool has_others = !text::trim(params.substr(1)).starts_with('}');
    request_.body.insert(static_cast<std::size_t>(params.data() + 1 - request_.body.data()),
                         R"("_meta":)" + traced + (has_others ? "," : ""));
  } else {
    request_.body = json::with(request_.body, "params", json::with({}, "_meta", traced));
  }
}

void Judged::readdress(Headers headers, CredentialsPtr credentials) {
  request_.session.reset();
  request_.headers = std::move(headers);
  request_.credentials = std::move(credentials);
}

}  // namespace callgate::gate
