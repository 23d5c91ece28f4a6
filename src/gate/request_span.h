#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "callgate/gate/party.h"
#include "callgate/mcp/outline.h"
#include "callgate/net/loop.h"
#include "callgate/policy/decide.h"
#include "callgate/tracing/exporter.h"
#include "callgate/tracing/span.h"
#include "message_info.h"

namespace callgate::gate {

/// The trace that a client says its message is part of. The views are into the message or its headers.
struct ClientTrace {
  ClientTrace(const mcp::Message& message, const Headers& headers);

  std::optional<tracing::Context> parent;
  /// Empty without a parent.
  std::string_view id;
  std::string_view state;
  bool is_in_header = false;
};

/// A request's span, by the semantic conventions for MCP. It has no argument, result or message.
class RequestSpan {
 public:
  /// Null if the request is not sampled.
  static std::unique_ptr<RequestSpan> begin(tracing::Exporter& exporter, const mcp::Message& message,
                                            const Headers& headers, const MessageInfo& info);

  RequestSpan(tracing::Exporter& exporter, const tracing::Context& context, tracing::Span span)
      : exporter_(exporter), traceparent_(context.traceparent()), span_(std::move(span)) {}

  /// It is sent to the server, whose spans then lie within this one.
  [[nodiscard]] const std::string& traceparent() const { return traceparent_; }
  /// A `tracestate` that came in a header, and must follow the trace into `_meta`.
  [[nodiscard]] const std::string& state_to_add() const { return state_to_add_; }

  /// A later decision replaces an earlier one. `refusal` is null for a request that is allowed.
  void on_decision(const policy::Refusal* refusal, bool in_shadow);
  void on_approval(const std::string& id) { approval_id_ = id; }
  void on_awaiting_approval(net::Clock::time_point now);
  /// It has been sent, or refused for good.
  void on_settled(net::Clock::time_point now);
  /// These tell how it has ended, and the first counts.
  void on_answer(const mcp::Outline& response);
  void on_error(std::int64_t code);
  void on_tool_error() { end_as("tool_error"); }
  void end_as(std::string_view error_type);

  void finish(const Party& party, std::string_view decision_id);

 private:
  tracing::Exporter& exporter_;
  std::string traceparent_;
  std::string state_to_add_;
  tracing::Span span_;
  std::string_view outcome_;
  std::string_view code_;
  std::string rule_;
  std::string approval_id_;
  std::optional<net::Clock::time_point> waiting_since_;
  bool is_in_shadow_ = false;
  bool has_ending_ = false;
  bool has_failed_ = false;
};

}  // namespace callgate::gate
