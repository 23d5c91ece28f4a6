#include "approval_wait.h"

#include <fmt/format.h>

#include "callgate/approval/question.h"
#include "callgate/json/spans.h"
#include "callgate/os/log.h"
#include "exchange.h"

namespace callgate::gate {
namespace {

std::string client_as_approver(const Party& party) {
  return fmt::format("the client of {} at {}", party.caller->name, party.address);
}

}  // namespace

ApprovalWait::ApprovalWait(Exchange& exchange)
    : exchange_(exchange),
      session_(exchange.session.session().upstream),
      deadline_(exchange.gate.loop().now() + exchange.gate.settings().approval_wait),
      timer_(exchange.gate.loop(), [&exchange] { exchange.advance(event::Deadline()); }),
      keep_alive_(exchange.gate.loop(), [this] { keep_alive(); }) {
  exchange.session.track_wait();
  exchange.gate.shared().waiting.add(session_);
  if (const auto& metrics = exchange.gate.shared().metrics) ++metrics->held;
}

ApprovalWait::~ApprovalWait() {
  exchange_.session.untrack_wait();
  exchange_.gate.shared().waiting.remove(session_);
  if (const auto& metrics = exchange_.gate.shared().metrics) --metrics->held;
}

void ApprovalWait::begin(const store::Approval& request, bool asks_client, bool takes_stream) {
  Exchange& exchange = exchange_;
  Gate& gate = exchange.gate;
  const Party& party = exchange.party;
  log::info("{} awaits approval; run `callgate approvals show {}`", exchange.observer.label(), request.id);
  const auto question = asks_client ? approval::question(request) : std::nullopt;
  const std::string token = question ? std::string(approval::kTokenPrefix) +
                                           gate.session_ids().vouch(request.id, party.session, *party.caller)
                                     : "";
  if (question && exchange.info.stateless) {
    exchange.reply.say(200, approval::as_result(*question, token, exchange.info.id));
    exchange.advance(event::Stop());
    return;
  }
  if (deadline_ <= gate.loop().now() || gate.stage() != Gate::Stage::serving) {
    exchange.advance(event::Deadline());
    return;
  }
  request_id_ = request.id;
  timer_.set(deadline_);
  progress_token_ = json::find_span(request.params, {"_meta", "progressToken"});
  if (takes_stream) keep_alive_.set(kKeepAliveEvery);
  gate.context().poller.watch(*this);
  if (!question) return;
  question_ = mcp::Id::from_text(json::quote(token));
  exchange.reply.begin_stream();
  exchange.reply.say(200, approval::as_request(*question, token));
}

void ApprovalWait::keep_alive() {
  const auto exchange = exchange_.shared_from_this();
  keep_alive_.set(kKeepAliveEvery);
  // Progress must rise, so this stays below what the server is likely to report next.
  const std::string progress =
      progress_token_.empty()
          ? ""
          : fmt::format(
                R"({{"jsonrpc":"2.0","method":"notifications/progress","params":{{"progressToken":{},"progress":0.{:06},"message":"Waiting for a person's approval"}}}})",
                progress_token_, ++progress_sent_);
  exchange->reply.begin_stream();
  exchange->reply.send_comment("keep-alive");
  if (!progress.empty()) exchange->reply.say(200, progress);
}

void ApprovalWait::withdraw_question() {
  if (const mcp::Id question = std::exchange(question_, {}))
    exchange_.reply.say(200, mcp::cancellation(question, "the call is no longer waiting"));
}

void ApprovalWait::on_poll(const store::Approval* request, bool answered) {
  using Request = event::Polled::Request;
  const auto exchange = exchange_.shared_from_this();
  if (!answered || (request != nullptr && request->state == store::Approval::State::pending)) {
    exchange->advance(event::Polled{Request::pending});
    return;
  }
  unlink();
  timer_.cancel();
  if (request != nullptr && request->by == client_as_approver(exchange->party)) question_ = {};
  withdraw_question();
  exchange->advance(event::Polled{request != nullptr ? Request::decided : Request::expired});
}

std::optional<ClientAnswer> ClientAnswer::in(const mcp::Message& message, Exchange& exchange) {
  const bool is_response = message.kind == mcp::Kind::response;
  if (!is_response && !(exchange.info.is_call() && exchange.info.stateless)) return std::nullopt;
  const std::string token =
      is_response ? json::unquote(message.id.text()) : std::string(message.params["requestState"].string());
  if (!token.starts_with(approval::kTokenPrefix)) return std::nullopt;
  const Party& party = exchange.party;
  const auto request = exchange.gate.session_ids().vouched(token.substr(approval::kTokenPrefix.size()),
                                                           party.session, *party.caller);
  const auto state =
      approval::read_answer(is_response ? message.result : approval::answer_in(message.params));
  if (!request || !state) return ClientAnswer();
  return ClientAnswer{store::Decide{*request, *state, client_as_approver(party)}};
}

}  // namespace callgate::gate
