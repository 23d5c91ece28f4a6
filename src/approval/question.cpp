#include "callgate/approval/question.h"

#include <fmt/format.h>

#include "callgate/approval/reasons.h"
#include "callgate/approval/request.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"

namespace callgate::approval {
namespace {

constexpr std::string_view kKey = "callgate/approval";

}  // namespace

bool can_be_asked(json::Value capabilities) {
  const json::Value elicitation = capabilities["elicitation"];
  return elicitation.is(json::Type::object) && (elicitation["form"].given() || !elicitation["url"].given());
}

std::optional<std::string> question(const store::Approval& request) {
  if (request.params.size() > kLongestQuestion) return std::nullopt;
  std::string reasons;
  for (const Reason& reason : Reason::of(request)) reasons += reason.sentence() + "\n\n";
  const std::string message = fmt::format(
      "callgate: allow this call to {}? Tick the box and accept to send it, or decline to refuse it.\n\n{}{}",
      text::printable(about(request, "server")), reasons, describe_call(request));
  if (message.size() > kLongestQuestion) return std::nullopt;
  // Some clients accept a form unseen if it has nothing to fill in, or if its defaults fill it.
  constexpr std::string_view kForm =
      R"({"type":"object","properties":{"approve":{"type":"boolean","title":"Allow this call"}},"required":["approve"]})";
  return fmt::format(R"("method":"elicitation/create","params":{{"message":{},"requestedSchema":{}}})",
                     json::quote(message), kForm);
}

std::string as_request(std::string_view question, const std::string& token) {
  return fmt::format(R"({{"jsonrpc":"2.0","id":"{}",{}}})", token, question);
}

std::string as_result(std::string_view question, const std::string& token, const mcp::Id& call) {
  return fmt::format(
      R"({{"jsonrpc":"2.0","id":{},"result":{{"resultType":"input_required","inputRequests":{{"{}":{{{}}}}},"requestState":"{}"}}}})",
      call.text(), kKey, question, token);
}

json::Value answer_in(json::Value params) {
  return params["inputResponses"][kKey];
}

std::optional<store::Approval::State> read_answer(json::Value result) {
  const auto action = result["action"].string();
  if (const json::Value approves = result["content"]["approve"];
      action == "accept" && approves.is(json::Type::boolean))
    return approves.is_true() ? store::Approval::State::approved : store::Approval::State::denied;
  return action == "decline" ? std::optional(store::Approval::State::denied) : std::nullopt;
}

std::string without_answer(std::string_view call) {
  const auto params = json::find_span(call, {"params"});
  return json::splice(call, {{params, json::without(params, {"requestState", "inputResponses"})}});
}

}  // namespace callgate::approval
