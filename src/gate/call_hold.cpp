#include <fmt/core.h>

#include "call.h"
#include "callgate/approval/question.h"
#include "callgate/approval/request.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/os/log.h"

namespace callgate::gate {

using State = store::Approval::State;

/// Without a session, a cancellation from the same caller and address is taken to be meant.
std::string Call::hold_key() const {
  return session_.nonce.empty() ? caller_->id + "\n" + address_ : session_.nonce;
}

void Call::prepare_hold() {
  if (hold_) return;
  hold_ = std::make_unique<Hold>(*this);
  hold_->request_entry->id = id_;
  if (metrics() != nullptr) ++metrics()->held;
  if (!stateless_) requests().hold(hold_key(), hold_->request_entry);
}

void Call::drop_hold() {
  const auto hold = std::exchange(hold_, nullptr);
  if (hold && !stateless_) requests().release(hold_key(), *hold->request_entry);
  if (hold && metrics() != nullptr) --metrics()->held;
}

store::Approval Call::with_params(store::Approval request) const {
  request.params = json::find_span(request_.body, {"params"});
  return request;
}

void Call::announce(const store::Approval& request) {
  loop_context().recorder.add(approval::audit_record(request));
  if (metrics() != nullptr) metrics()->count_approval("requested");
  loop_context().process.announce(with_params(request));
}

void Call::hold(const Trial& trial) {
  const store::Approval request = with_params(*trial.request());
  hold_->refusal = *trial.refusal();
  record_decision(hold_->refusal);
  log::info("{} for {} at {} awaits approval; run `callgate approvals show {}`", text::quote(tool_),
            caller_->name, address_, request.id);
  const auto question = trial.may_ask_client() && can_elicit_ ? approval::question(request) : std::nullopt;
  const std::string token = question ? std::string(approval::kTokenPrefix) +
                                           gate_.session_ids().vouch(request.id, session_.nonce, *caller_)
                                     : "";
  if (question && stateless_) {
    inspector_.say(200, approval::as_result(*question, token, id_));
    finish();
  } else if (hold_->until <= loop_context().loop.now() || !gate_.may_hold_) {
    end_hold();
  } else {
    hold_->timer.set(hold_->until);
    loop_context().watch(hold_->seat);
    if (!question) return;
    withdraw_question();
    hold_->question = mcp::Id::from_text(json::quote(token));
    inspector_.begin_stream();
    inspector_.say(200, approval::as_request(*question, token));
  }
}

void Call::end_hold() {
  if (finished_ || !hold_ || trial_ || hold_->refusal.approval_id.empty()) return;
  if (is_cancelled()) {
    end_cancelled();
    return;
  }
  tell(policy::Refusal(hold_->refusal));
}

/// The retry asks again, and two dialogs for one call would confuse. A late answer still counts.
void Call::withdraw_question() {
  if (hold_ && hold_->question)
    inspector_.say(200,
                   mcp::cancellation(std::exchange(hold_->question, {}), "the call is no longer waiting"));
}

void Call::on_look(const store::Approval* request, bool was_asked) {
  const std::string id = hold_->refusal.approval_id;
  if (is_cancelled()) {
    end_cancelled();
  } else if (const auto paused = gate_.pause_for(*caller_)) {
    refuse(*paused);
  } else if (was_asked && request == nullptr) {
    refuse({.code = policy::Code::approval_denied,
            .rule = hold_->refusal.rule,
            .message = "The request for approval expired before anyone approved it. Sending the call again "
                       "makes a new one.",
            .approval_id = id});
  } else if (was_asked && request->state != State::pending) {
    hold_->seat.unlink();
    hold_->timer.cancel();
    if (request->by == answerer()) hold_->question = {};
    withdraw_question();
    hold_->refusal = {};
    // The tool may have changed meanwhile.
    definition_.reset();
    has_fetched_ = false;
    try_again();
  }
}

std::string Call::answerer() const {
  return fmt::format("the client of {} at {}", caller_->name, address_);
}

/// Whether the message is an answer to a question of callgate's, which no server is to see.
bool Call::take_answer(const mcp::Message& message) {
  const bool is_response = kind_ == mcp::Kind::response;
  const std::string token =
      is_response ? json::unquote(message.id.text()) : std::string(message.params["requestState"].string());
  if (!token.starts_with(approval::kTokenPrefix) || (!is_response && !stateless_)) return false;
  const auto request =
      gate_.session_ids().vouched(token.substr(approval::kTokenPrefix.size()), session_.nonce, *caller_);
  const auto state =
      approval::read_answer(is_response ? message.result : approval::answer_in(message.params));
  if (!is_response) request_.body = approval::without_answer(request_.body);
  const auto go_on = [self = shared_from_this(), is_response] {
    if (self->finished_) return;
    if (is_response) {
      self->inspector_.say(202, "");
      self->finish();
    } else {
      self->try_again();
    }
  };
  if (!request || !state) {
    go_on();
    return true;
  }
  loop_context().store.ask(store::Decide{*request, *state, answerer()},
                           [&recorder = loop_context().recorder, go_on](const store::Outcome& outcome) {
                             if (outcome.status == store::Outcome::Status::done)
                               recorder.add(approval::audit_record(outcome.approvals.front()));
                             go_on();
                           });
  return true;
}

}  // namespace callgate::gate
