#include "request_span.h"

#include "callgate/gate/admission_steps.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/mirror.h"
#include "callgate/secrets/detector.h"

namespace callgate::gate {

ClientTrace::ClientTrace(const mcp::Message& message, const Headers& headers) {
  const json::Value meta = message.params["_meta"];
  std::string_view written = meta["traceparent"].string();
  parent = tracing::Context::parse(written);
  if (!parent) {
    written = headers.find("traceparent").value_or("");
    parent = tracing::Context::parse(written);
    is_in_header = true;
  }
  if (!parent) return;
  id = tracing::trace_id_in(written);
  state = is_in_header ? headers.find("tracestate").value_or("") : meta["tracestate"].string();
}

std::unique_ptr<RequestSpan> RequestSpan::begin(tracing::Exporter& exporter, const mcp::Message& message,
                                                const Headers& headers, const MessageInfo& info) {
  const ClientTrace client(message, headers);
  auto context = tracing::Context::below(client.parent);
  context.is_sampled = exporter.sampler().takes(context, client.parent);
  if (!context.is_sampled) return nullptr;

  const auto masked = [](std::string_view name) {
    return std::string(secrets::mask_name(name.substr(0, tracing::Span::kLongestText)));
  };
  const std::string method =
      info.method == mcp::Method::unknown ? masked(message.method) : std::string(message.method);
  const bool has_target = info.is_call() || method == "prompts/get";
  const std::string target = has_target ? masked(message.params["name"].string()) : "";
  tracing::Span span(target.empty() ? method : method + " " + target, context, client.parent, client.state);
  span.set("mcp.method.name", method);
  span.set(info.is_call() ? "gen_ai.tool.name" : "gen_ai.prompt.name", target);
  if (info.is_call()) span.set("gen_ai.operation.name", "execute_tool");
  const std::string_view id = info.id.text();
  span.set("jsonrpc.request.id", id.starts_with('"') ? masked(json::unquote(id)) : std::string(id));
  span.set(
      "mcp.protocol.version",
      masked(message.version.empty() ? headers.find(mcp::kVersionHeader).value_or("") : message.version));

  auto whole = std::make_unique<RequestSpan>(exporter, context, std::move(span));
  if (client.is_in_header && client.state.size() <= tracing::Span::kLongestState)
    whole->state_to_add_ = client.state;
  return whole;
}

void RequestSpan::on_decision(const policy::Refusal* refusal, bool in_shadow) {
  outcome_ = outcome_of(refusal);
  code_ = refusal != nullptr ? to_string(refusal->code) : "";
  is_in_shadow_ = in_shadow && refusal != nullptr;
  // A call that is approved keeps the rule that held it.
  if (refusal == nullptr) return;
  rule_ = refusal->rule;
  if (!refusal->approval_id.empty()) approval_id_ = refusal->approval_id;
}

void RequestSpan::on_awaiting_approval(net::Clock::time_point now) {
  if (!waiting_since_) waiting_since_ = now;
}

void RequestSpan::on_settled(net::Clock::time_point now) {
  if (const auto since = std::exchange(waiting_since_, std::nullopt))
    span_.set_number("callgate.approval.wait_ms", std::chrono::duration_cast<Duration>(now - *since).count());
}

void RequestSpan::on_answer(const mcp::Outline& response) {
  if (response.has_error) on_error(response.error_code().value_or(0));
  end_as(response.is_tool_error() ? "tool_error" : "");
}

void RequestSpan::on_error(std::int64_t code) {
  if (has_ending_) return;
  const std::string digits = std::to_string(code);
  span_.set("rpc.response.status_code", digits);
  // The conventions do not count a client's mistake as the server's error.
  end_as(text::is_among(digits, {"-32700", "-32600", "-32601", "-32602", "-32002"}) ? "" : digits);
}

void RequestSpan::end_as(std::string_view error_type) {
  if (std::exchange(has_ending_, true)) return;
  has_failed_ = !error_type.empty();
  span_.set("error.type", error_type);
}

void RequestSpan::finish(const Party& party, std::string_view decision_id) {
  const bool is_piped = party.address == "stdio";
  span_.set("network.transport", is_piped ? "pipe" : "tcp");
  if (!is_piped) span_.set("client.address", party.address);
  span_.set("mcp.session.id", party.short_session());
  span_.set("callgate.server", party.server);
  span_.set("callgate.caller", party.caller->name);
  span_.set("callgate.decision", outcome_);
  span_.set("callgate.decision.id", decision_id);
  span_.set("callgate.code", code_);
  span_.set("callgate.rule", rule_);
  span_.set("callgate.approval.id", approval_id_);
  if (is_in_shadow_) span_.set_true("callgate.shadow");
  exporter_.add(span_.end(has_failed_));
}

}  // namespace callgate::gate
