#include <fmt/core.h>

#include <algorithm>

#include "call.h"
#include "callgate/approval/question.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/mirror.h"
#include "callgate/os/log.h"

namespace callgate::gate {

using mcp::Kind;
using mcp::Method;

Call::Call(Gate& gate, ClientSink* sink)
    : gate_(gate),
      outbox_(sink),
      inspector_(gate.loop(), *this, outbox_, gate.budget(), gate.settings_.max_message),
      silence_(gate.loop(), [this] { shared_from_this()->on_silence(); }) {
  gate.calls_.push_back(*this);
}

void Call::keep_itself() {
  self_ = shared_from_this();
  ++loop_context().process.unattended;
}

void Call::start(Request&& request) {
  request_ = std::move(request);
  verb_ = request_.verb;
  caller_ = request_.caller;
  address_ = request_.address;
  began_ = loop_context().loop.now();
  if (verb_ != Verb::post) {
    wants_list_news_ = acknowledged_ = verb_ == Verb::listen;
    if (!identify() || !count_session() || !attach_credentials()) return;
    if (verb_ == Verb::end_session && !session_.nonce.empty()) requests().cancel_held(hold_key(), {});
    forward();
    return;
  }
  const mcp::Message message = mcp::read_message(loop_context().reader, request_.body);
  if (read(message) && identify() && count_session() && attach_credentials() && track_request(message) &&
      check_tasks(message) && decide(message))
    forward();
}

bool Call::read(const mcp::Message& message) {
  kind_ = message.kind;
  if (message.error || kind_ == Kind::request) id_ = message.id;
  if (message.error) return reject(*message.error);
  if (const auto error = mcp::check_mirror(request_.headers, message)) return reject(*error);
  if (kind_ != Kind::response) method_ = message.info->method;
  stateless_ = mcp::is_stateless_revision(message.version) ||
               (kind_ != Kind::request && request_.headers.find(mcp::kVersionHeader) == mcp::kFirstStateless);
  return true;
}

bool Call::identify() {
  if (stateless_) request_.session.reset();
  if (!request_.session) return true;
  auto session = gate_.session_ids().open(*request_.session, *caller_);
  if (!session && !gate_.keys_are_shared_) {
    return reject({503, mcp::kInternalError,
                   "this session cannot be checked until the state store is reachable; retry"});
  }
  if (!session)
    return reject({404, mcp::kInvalidRequest, "the session is unknown; send a new initialize request"});
  session_ = std::move(*session);
  client_session_ = std::exchange(*request_.session, session_.upstream);
  return true;
}

bool Call::track_request(const mcp::Message& message) {
  if (kind_ == Kind::response && take_answer(message)) return false;
  if (kind_ == Kind::response) requests().note_reply(session_.upstream, message.id, began_);
  if (method_ == Method::cancelled) {
    const auto cancelled = mcp::Id::from_text(json::find_span(request_.body, {"params", "requestId"}));
    if (cancelled) requests().cancel_held(hold_key(), cancelled);
    if (!session_.upstream.empty()) requests().cancel(session_.upstream, cancelled);
  }
  if (kind_ != Kind::request || session_.upstream.empty()) return true;
  session_headers_ = mcp::without_mirror(request_.headers);
  auto request_entry = std::make_shared<PendingRequest>();
  request_entry->id = id_;
  if (requests().begin(session_.upstream, request_entry, began_)) {
    request_entry_ = std::move(request_entry);
  } else if (!gate_.upstream_.takes_equal_ids()) {
    return reject(
        {400, mcp::kInvalidRequest, "another request with this id is still in flight; use a new id"});
  }
  return true;
}

bool Call::decide(const mcp::Message& message) {
  if (method_ != Method::tools_call && kind_ == Kind::request) {
    asked_list_ = mcp::list_asked_by(message.method);
    is_about_tasks_ = message.method.starts_with("tasks/");
  }
  if (method_ == Method::tools_list) policy_ = gate_.policy_;
  if (method_ == Method::subscriptions_listen)
    wants_list_news_ = message.params["notifications"]["toolsListChanged"].is_true();
  if (method_ == Method::initialize) can_elicit_ = approval::can_be_asked(message.params["capabilities"]);
  if (method_ != Method::tools_call) return admit_other(message);
  note_call(message);
  can_elicit_ = can_be_asked(message);
  if (gate_.abandoned_) return true;
  if (const auto refusal =
          is_guarded() ? policy::judge_method(files(policy::Mode::enforced), message.method) : std::nullopt)
    return refuse(*refusal);
  if (!stateless_ || !take_answer(message)) try_call(message, new_trial());
  return false;
}

void Call::note_call(const mcp::Message& message) {
  if (method_ == Method::tools_call) tool_ = text::excerpt(message.params["name"].string(), 256);
  is_task_ = message.params["task"].given();
  describe_for_audit(message);
}

bool Call::can_be_asked(const mcp::Message& message) const {
  if (!stateless_)
    return (request_.can_elicit || session_.can_elicit) &&
           text::contains(request_.headers.find("Accept").value_or(""), "text/event-stream");
  // The question needs these two fields for itself.
  const bool is_first_round =
      !message.params["requestState"].given() && !message.params["inputResponses"].given();
  return is_first_round && approval::can_be_asked(message.params["_meta"][mcp::kCapabilitiesKey]);
}

void Call::forward() {
  if ((gate_.draining_ && is_endless()) || (gate_.abandoned_ && kind_ == Kind::request)) {
    reject({503, mcp::kInternalError, "shutting down; connect again shortly"});
    return;
  }
  if (method_ == Method::tools_call && log::enabled(log::Level::debug)) {
    log::debug("allowed {} for {} at {}", text::quote(tool_), caller_->name, address_);
  }
  if (verb_ == Verb::listen) resumes_from_ = request_.headers.find(mcp::kLastEventHeader).value_or("");
  const mcp::Lists filtered =
      only(mcp::List::tools) | (settings().tells_callers_apart ? only(mcp::List::tasks) : 0);
  ends_with_token_ = is_endless() && request_.has_mirror && caller_->expires;
  Expectation expected{
      .id = id_,
      .filtered = filtered,
      .is_endless = is_endless(),
      .is_private = caller_->authenticated() && (stateless_ || method_ == Method::tools_list),
      .is_call = method_ == Method::tools_call};
  prepare_screen(expected);
  expected.list = asked_list_ & expected.filtered;
  if (verb_ == Verb::listen)
    session_headers_ = {{"Content-Type", "application/json"}, {"Accept", mcp::kJsonOrEvents}};
  if (const auto authorization =
          verb_ == Verb::listen ? request_.headers.find("Authorization") : std::nullopt)
    session_headers_.add("Authorization", *authorization);
  inspector_.expect(std::move(expected));
  heard_from_server();

  drop_hold();
  forwarded_ = true;

  Judged judged(std::move(request_));
  judged.id_ = id_;
  judged.kind_ = kind_;
  judged.method_ = method_;
  judged.stateless_ = stateless_;
  auto flow = gate_.upstream_.send(std::move(judged), *this);
  if (!finished_) upstream_ = std::move(flow);
  if (paused_) upstream_.pause();
}

bool Call::reject(const mcp::Error& error) {
  log::info("refused a message from {} at {} with {} ({}): {}", caller_->name, address_, error.status,
            error.code, error.message);
  untrack_request();
  inspector_.say(error.status, mcp::error_reply(id_, error));
  finish();
  return false;
}

bool Call::refuse(const policy::Refusal& refusal) {
  record_decision(refusal);
  tell(refusal);
  return false;
}

void Call::tell(const policy::Refusal& refusal) {
  mcp::Refusal told{.decision_id = decision_id_,
                    .code = to_string(refusal.code),
                    .rule = refusal.rule,
                    .message = refusal.message,
                    .approval_id = refusal.approval_id};
  if (refusal.retry_after)
    told.retry_after_seconds = std::chrono::ceil<std::chrono::seconds>(*refusal.retry_after).count();
  log::info("refused {} for {} at {}: {} by {} (decision {}): {}", text::quote(tool_), caller_->name,
            address_, told.code, text::quote(told.rule), told.decision_id, told.message);
  untrack_request();
  withdraw_question();
  // A client that asked for a task, or for anything but a call, could not parse a tool result.
  const bool as_error = is_task_ || method_ != Method::tools_call;
  inspector_.say(200, as_error ? mcp::refusal_as_error(id_, told) : mcp::refusal_as_result(id_, told));
  finish();
}

/// In a session, closing a request's stream does not cancel it.
void Call::tell_server_to_stop() {
  gate_.submit_unattended({.body = mcp::cancellation(id_, "callgate: timed out"),
                           .headers = session_headers_,
                           .session = client_session_,
                           .caller = caller_,
                           .address = address_});
}

}  // namespace callgate::gate
