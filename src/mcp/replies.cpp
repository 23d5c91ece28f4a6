#include "callgate/mcp/replies.h"

#include <fmt/format.h>

#include "callgate/json/writer.h"
#include "callgate/mcp/methods.h"

namespace callgate::mcp {
namespace {

std::string decision_object(const Refusal& refusal) {
  json::Members decision;
  decision.text_if_any("id", refusal.decision_id).text("code", refusal.code).text("rule", refusal.rule);
  if (refusal.retry_after_seconds) decision.number("retryAfterSeconds", *refusal.retry_after_seconds);
  return decision.text_if_any("approvalId", refusal.approval_id).object();
}

std::string denial_text(const Refusal& refusal) {
  return json::quote(fmt::format("[POLICY DENIED] {}", refusal.message));
}

}  // namespace

std::string error_reply(const Id& id, const Error& error) {
  return fmt::format(R"({{"jsonrpc":"2.0","id":{},"error":{{"code":{},"message":{}}}}})", id.text(),
                     error.code, json::quote("callgate: " + error.message));
}

std::string with_id(const Id& id, std::string_view error_response) {
  return fmt::format(R"({{"jsonrpc":"2.0","id":{},"error":{}}})", id.text(),
                     json::find_span(error_response, {"error"}));
}

std::string refusal_as_result(const Id& id, const Refusal& refusal) {
  return fmt::format(R"({{"jsonrpc":"2.0","id":{},"result":{{"resultType":"complete","isError":true,)"
                     R"("content":[{{"type":"text","text":{}}}],"_meta":{{"callgate/decision":{}}}}}}})",
                     id.text(), denial_text(refusal), decision_object(refusal));
}

std::string refusal_as_error(const Id& id, const Refusal& refusal) {
  return fmt::format(R"({{"jsonrpc":"2.0","id":{},"error":{{"code":{},"message":{},"data":{}}}}})", id.text(),
                     kRefusedByPolicy, denial_text(refusal), decision_object(refusal));
}

std::string cancellation(const Id& request, std::string_view reason) {
  return fmt::format(
      R"({{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{},"reason":{}}}}})",
      request.text(), json::quote(reason));
}

std::string tools_changed(const Id& subscription) {
  const auto params = subscription ? fmt::format(R"(,"params":{{"_meta":{{"{}":{}}}}})", kSubscriptionKey,
                                                 subscription.text())
                                   : "";
  return fmt::format(R"({{"jsonrpc":"2.0","method":"notifications/tools/list_changed"{}}})", params);
}

std::string subscription_closed(const Id& subscription) {
  return fmt::format(
      R"({{"jsonrpc":"2.0","id":{0},"result":{{"resultType":"complete","_meta":{{"{1}":{0}}}}}}})",
      subscription.text(), kSubscriptionKey);
}

}  // namespace callgate::mcp
