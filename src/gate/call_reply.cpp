#include <fmt/core.h>

#include "call.h"
#include "callgate/base/unicode.h"
#include "callgate/mcp/lists.h"
#include "callgate/os/log.h"

namespace callgate::gate {

using mcp::Method;

void Call::on_head(ReplyHead head) {
  if (finished_) return;
  const auto self = shared_from_this();
  heard_from_server();
  status_ = head.status;
  if (metrics() != nullptr) metrics()->note_exchange(status_ < 500);
  if (head.status >= 400 && !resumes_from_.empty()) {
    const auto why =
        fmt::format("the server refused to resume its stream with HTTP {}; the call may or may not have run",
                    head.status);
    if (answer_for_lost_stream({.message = why})) {
      finish();
      return;
    }
  }
  if (!translate_session(head)) return;
  inspector_.on_head(std::move(head));
  send_list_news();
}

bool Call::translate_session(ReplyHead& head) {
  if (head.session.empty()) return true;
  if (method_ != Method::initialize || stateless_ || head.session == session_.upstream) {
    head.session = client_session_;
    return true;
  }
  if (head.session.size() > identity::SessionIds::kMaxUpstreamId) {
    on_failure({.message = fmt::format("the server's session id is longer than {} bytes",
                                       identity::SessionIds::kMaxUpstreamId)});
  } else {
    head.session = gate_.session_ids().mint(head.session, *caller_, can_elicit_);
    note_new_session(head.session);
  }
  return !finished_;
}

void Call::on_piece(std::string_view piece) {
  const auto self = shared_from_this();
  heard_from_server();
  inspector_.on_piece(piece);
}

void Call::on_message(std::string_view rest, const mcp::EventFields& fields) {
  const auto self = shared_from_this();
  heard_from_server();
  inspector_.on_message(rest, fields);
  send_list_news();
}

void Call::on_comment(std::string_view comment) {
  heard_from_server();
  outbox_.on_comment(redaction_.empty() ? comment : "keep-alive");
}

void Call::on_end() {
  if (finished_) return;
  const auto self = shared_from_this();
  // The server of a stream whose events have ids may close it on purpose, and the client then resumes.
  if (inspector_.owes_answer() && !is_resumable()) {
    on_failure(
        {.message = "the server ended its stream without answering; the call may or may not have run"});
    return;
  }
  inspector_.cut();
  finish();
}

void Call::on_failure(const Failure& failure) {
  if (finished_) return;
  status_ = failure.status;
  if (metrics() != nullptr && (status_ == 502 || status_ == 504)) metrics()->note_exchange(false);
  fail(failure);
}

void Call::fail(const Failure& failure) {
  if (finished_) return;
  const auto self = shared_from_this();
  inspector_.cut();
  if (!failure.sent) settle_unsent();
  if (!ending_.empty() && forwarded_) ending_ = failure.sent ? "failed" : "unsent";
  // If the server is really gone, the client's attempt to resume brings the error.
  const bool will_resume = failure.interrupted && is_resumable() && request_entry_;
  const bool must_answer = inspector_.owes_answer() && !is_cancelled() && !will_resume;
  if (must_answer || !inspector_.head_sent() || (!forwarded_ && !is_cancelled())) {
    log::warn("{} failed for {} at {} with {}: {}", tool_.empty() ? "a request" : text::quote(tool_),
              caller_->name, address_, failure.status, failure.message);
    untrack_request();
    if (!answer_for_lost_stream(failure)) {
      inspector_.say(failure.status, mcp::error_reply(id_, {failure.status, failure.code, failure.message}),
                     failure.challenge);
    }
  } else if (!failure.interrupted && is_endless()) {
    log::warn("a stream for {} at {} was ended: {}", caller_->name, address_, failure.message);
  }
  finish();
}

/// A failed resumption would leave its request unanswered, since clients do not read a GET's error.
bool Call::answer_for_lost_stream(const Failure& failure) {
  if (resumes_from_.empty()) return false;
  const auto lost = requests().claim_by_event(session_.upstream, resumes_from_);
  if (!lost) return false;
  if (!lost->decision.empty()) record_result(lost->decision, lost->began, nullptr, "failed");
  inspector_.on_head({.body = Body::events});
  inspector_.say(200, mcp::error_reply(lost->id, {failure.status, mcp::kInternalError, failure.message}));
  return true;
}

void Call::before_response(const mcp::Outline& outline, bool ours) {
  if (method_ == Method::tools_call || verb_ == Verb::listen) claim_task(outline);
  if (ours) {
    if (!std::exchange(ending_, {}).empty()) record_result(decision_id_, began_, &outline, {});
    // A 5xx under no id, or another, may be from something in front of a server that did act.
    const auto bill = std::exchange(bill_, nullptr);
    if (bill && !is_cancelled() && (status_ < 500 || outline.has_id(id_)))
      settle(bill->for_response(outline));
    untrack_request();
  } else if (verb_ == Verb::listen && !session_.upstream.empty()) {
    // On a POST's stream, the client could have provoked an error under any id that it likes.
    const auto request_entry = requests().claim(session_.upstream, outline.id());
    if (request_entry && !request_entry->decision.empty())
      record_result(request_entry->decision, request_entry->began, &outline, {});
    if (request_entry && request_entry->bill) settle(request_entry->bill->for_response(outline));
  }
}

void Call::announce_new_list() {
  has_list_news_ = wants_list_news_;
  send_list_news();
}

/// Nothing may come on a subscription before the server's acknowledgement.
void Call::send_list_news() {
  if (!has_list_news_ || !acknowledged_ || finished_ || !inspector_.streaming()) return;
  has_list_news_ = false;
  inspector_.say(200, mcp::tools_changed(id_));
}

void Call::on_server_message(const mcp::Outline& outline) {
  if (wants_list_news_ && !acknowledged_)
    acknowledged_ = outline.method() == "notifications/subscriptions/acknowledged";
  if (outline.method() == "notifications/tools/list_changed") gate_.shared_.catalog.forget();
  if (const auto question = outline.request_id(); question && outline.method() != "ping") {
    server_asked_ = true;
    requests().note_question(session_.upstream, question, loop_context().loop.now());
  } else if (const auto withdrawn = outline.cancelled_id()) {
    requests().note_reply(session_.upstream, withdrawn, loop_context().loop.now());
  }
}

void Call::heard_from_server() {
  const bool may_be_silent = is_endless() || method_ == Method::tasks_result;
  if (!finished_ && !paused_ && !may_be_silent) silence_.set(settings().timeout);
  if (!finished_ && ends_with_token_) silence_.set(*caller_->expires - wall_clock());
}

void Call::on_silence() {
  if (ends_with_token_) {
    end_if_endless();
    return;
  }
  const auto now = loop_context().loop.now();
  // Without a session, only a question on this very stream is known to be about this call.
  if (server_asked_ || !session_.upstream.empty()) {
    const auto awaited = requests().last_awaited_client(session_.upstream, began_, now);
    if (awaited && *awaited + settings().timeout > now && inspector_.owes_answer()) {
      silence_.set(*awaited + settings().timeout);
      return;
    }
  }
  const bool goes_on = !session_.upstream.empty() && inspector_.owes_answer() && !is_cancelled() &&
                       method_ != Method::initialize;
  on_failure(
      {504, fmt::format("the server was silent for {}; the call may or may not have run (see --timeout)",
                        format_duration(settings().timeout))});
  if (goes_on) tell_server_to_stop();
}

void Call::pause() {
  paused_ = true;
  if (!ends_with_token_) silence_.cancel();
  upstream_.pause();
}

void Call::resume() {
  if (!std::exchange(paused_, false)) return;
  heard_from_server();
  if (!outbox_.held()) upstream_.resume();
}

void Call::cancel() {
  outbox_.disconnect();
  // In a session the server goes on with a request whose client has left, so its id stays taken.
  detach();
  finish();
}

void Call::end_if_endless() {
  if (finished_ || !is_endless()) return;
  if (!inspector_.streaming()) {
    abandon();
    return;
  }
  if (inspector_.owes_answer()) inspector_.say(200, mcp::subscription_closed(id_));
  finish();
}

void Call::abandon() {
  fail({503, "shutting down before the server answered; the call may or may not have run"});
}

/// Frees the request's id. It comes before the answer is sent, as the client may reuse the id at once.
void Call::untrack_request() {
  if (const auto request_entry = std::exchange(request_entry_, nullptr))
    requests().end(session_.upstream, *request_entry);
}

void Call::detach() {
  if (!request_entry_ || is_cancelled() || !forwarded_) return;
  if (is_resumable() && !std::exchange(ending_, {}).empty()) {
    request_entry_->decision = decision_id_;
    request_entry_->began = began_;
  }
  request_entry_->bill = std::move(bill_);
  const auto now = loop_context().loop.now();
  requests().detach(session_.upstream, *std::exchange(request_entry_, nullptr), inspector_.last_event(), now,
                    now + settings().timeout);
}

void Call::finish() {
  if (std::exchange(finished_, true)) return;
  if (is_resumable()) detach();
  if (is_resumable() && !resumes_from_.empty()) {
    requests().advance(session_.upstream, resumes_from_, inspector_.last_event(),
                       loop_context().loop.now() + settings().timeout);
  }
  if (!forwarded_) settle_unsent();
  if (!ending_.empty())
    record_result(decision_id_, began_, nullptr, forwarded_ && is_cancelled() ? "cancelled" : ending_);
  drop_hold();
  fetch_.reset();
  leave_session();
  untrack_request();

  silence_.cancel();
  inspector_.stop();
  upstream_.reset();
  outbox_.on_end();
  if (std::exchange(self_, nullptr)) --loop_context().process.unattended;
}

}  // namespace callgate::gate
