#include "exchange.h"

#include "callgate/approval/question.h"
#include "callgate/base/unicode.h"
#include "callgate/gate/error_texts.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/mirror.h"
#include "callgate/os/log.h"

namespace callgate::gate {

namespace {

/// Whether the admission may answer it by reading the message.
bool may_judge(const Event& event) {
  const auto* polled = std::get_if<event::Polled>(&event);
  return std::holds_alternative<event::Start>(event) || std::holds_alternative<event::StoreAnswered>(event) ||
         std::holds_alternative<event::ToolsFetched>(event) ||
         std::holds_alternative<event::CredentialsFetched>(event) ||
         (polled != nullptr && polled->request == event::Polled::Request::decided);
}

}  // namespace

Exchange::Exchange(Gate& owner, Request&& request, ClientSink* sink)
    : gate(owner),
      reply(sink),
      request_(std::move(request)),
      caller_(request_.caller),
      address_(request_.address),
      client_session_(std::move(request_.client_session)) {
  party = {.server = gate.name(), .caller = caller_.get(), .address = address_};
}

void Exchange::keep_until_finished() {
  self_ = shared_from_this();
  ++gate.context().process.unattended;
}

void Exchange::start() {
  info = MessageInfo(request_, message());
  observer.on_arrival(message(), request_.headers);
  if (auto error = accept(message())) {
    advance(event::Stop{std::move(*error)});
  } else if (auto answer = ClientAnswer::in(message(), *this)) {
    take_answer(std::move(*answer));
  } else {
    begin_admission();
  }
}

/// Returns what is wrong with the message, before any policy has a say.
std::optional<mcp::Error> Exchange::accept(const mcp::Message& message) {
  auto error = message.error;
  if (!error && info.verb == Verb::post) error = mcp::check_mirror(request_.headers, message);
  if (!error) error = session.identify(request_);
  party.session = client_session_ ? *client_session_ : session.session().nonce;
  std::string displaced;
  if (!error) error = session.count_session(displaced);
  if (!displaced.empty())
    gate.submit_unattended(
        {.verb = Verb::end_session, .session = displaced, .caller = caller_, .address = address_});
  if (!error) error = session.track(message, request_.body);
  const bool is_too_late = (gate.stage() >= Gate::Stage::ending_streams && info.is_endless()) ||
                           (gate.stage() == Gate::Stage::ending_all && info.is_request());
  if (!error && is_too_late) error = {503, mcp::kInternalError, kShuttingDown};
  return error;
}

/// An answer that comes within a call is taken out of it, and the call goes on.
void Exchange::take_answer(ClientAnswer answer) {
  message_.reset();
  if (info.is_call()) request_.body = approval::without_answer(request_.body);
  const auto go_on = [this, self = shared_from_this()](const store::Outcome& outcome) {
    if (outcome.status == store::Outcome::Status::done && !outcome.approvals.empty())
      observer.on_approval(outcome.approvals.front());
    if (is_finished_) return;
    if (info.is_call()) {
      begin_admission();
    } else {
      reply.say(202, "");
      advance(event::Stop());
    }
  };
  if (answer.decision) {
    gate.context().store.ask(std::move(*answer.decision), go_on);
  } else {
    go_on({});
  }
}

void Exchange::begin_admission() {
  // Every call gets a record, and describing it now saves parsing it again.
  if (info.is_call()) informed_observer();
  is_costly_ = is_costly();
  const bool has_tasks = gate.settings().tells_callers_apart && info.is_request();
  advance(event::Start{has_tasks ? TaskQuery::of(message(), party) : std::nullopt});
}

void Exchange::advance(Event event) {
  // Only the passing of time can come while the admission is at work, and that is looked at again anyway.
  if (snapshot_) return;
  const auto self = shared_from_this();
  if (session.is_cancelled()) take(admission_.resume(event::Stop()));
  if (is_costly_ && !is_finished_ && may_judge(event)) {
    resume_off_loop(std::move(event));
    return;
  }
  take(admission_.resume(std::move(event)));
  drop_message();
}

void Exchange::take(Action action) {
  std::visit([this](auto& each) { this->perform(each); }, action);
}

void Exchange::drop_message() {
  // While the admission is at work on another thread, the message is that thread's.
  if (!snapshot_ && std::exchange(message_, std::nullopt) && info.verb == Verb::post)
    gate.context().reader.shrink();
}

void Exchange::perform(action::AskStore& action) {
  const auto* admit = std::get_if<store::Admit>(&action.operation);
  const bool asks = admit != nullptr && admit->ask;
  if (asks && !approval_wait_) approval_wait_ = std::make_unique<ApprovalWait>(*this);
  auto on_outcome = [self = shared_from_this(),
                     new_id = asks ? admit->ask->id : ""](const store::Outcome& outcome) {
    // A request that was made stands, whatever has become of its call.
    if (!outcome.approvals.empty() && outcome.approvals.front().id == new_id) {
      self->observer.on_approval(outcome.approvals.front());
      self->gate.context().process.announce(self->with_params(outcome.approvals.front()));
    }
    self->advance(event::StoreAnswered{outcome});
  };
  gate.context().store.ask(std::move(action.operation), std::move(on_outcome));
}

void Exchange::perform(action::FetchTools& action) {
  const auto files = party.files(*gate.policy(), policy::Mode::either);
  if (auto known =
          gate.shared().catalog.find(party, {action.name, action.is_page}, files, gate.loop().now())) {
    advance(event::ToolsFetched{std::move(known)});
    return;
  }
  wanted_tool_ = std::make_unique<action::FetchTools>(std::move(action));
  tool_fetch_ =
      ToolFetch::join(gate, request_, party, std::string(info.stateless ? message().version : ""), *this);
}

void Exchange::on_tools(const ToolFetch::Result& result) {
  tool_fetch_.reset();
  if (result.failure && result.failure->status == 404 && session.has_session()) {
    session.forget_session();
    advance(event::Stop{mcp::Error{404, mcp::kInvalidRequest, kSessionEnded}});
  } else if (result.failure) {
    advance(event::ToolsFetched{.failure = result.failure->message});
  } else {
    const auto files = party.files(*gate.policy(), policy::Mode::either);
    advance(event::ToolsFetched{result.tools->find({wanted_tool_->name, wanted_tool_->is_page}, files)
                                    .value_or(policy::Definition())});
  }
}

void Exchange::perform(action::AwaitApproval& action) {
  observer.on_refusal(*action.refusal, judged_by());
  if (auto* span = observer.span()) span->on_awaiting_approval(gate.loop().now());
  const bool takes_stream = text::contains(request_.headers.find("Accept").value_or(""), "text/event-stream");
  const bool takes_forms = info.stateless
                               ? info.offers_forms
                               : (request_.can_elicit || session.session().can_elicit) && takes_stream;
  approval_wait_->begin(with_params(*action.request), action.may_ask_client && takes_forms, takes_stream);
}

void Exchange::perform(action::Record& action) {
  informed_observer().on_admitted(*action.verdict, judged_by(), *this);
}

void Exchange::on_recorded(const std::string& error) {
  if (!error.empty()) observer.take_owed();
  advance(event::Recorded{error.empty()});
}

void Exchange::perform(action::Forward& action) {
  if (action.unrecorded != nullptr)
    informed_observer().on_shadow_refusal(*action.unrecorded, *action.rules.policy);
  approval_wait_.reset();
  if (info.method == mcp::Method::initialize) request_.waiting_sessions = gate.shared().waiting.all();
  relay_ = std::make_unique<Relay>(*this, std::move(action.reservation), std::move(action.rules));
  Judged judged(std::move(action.admitted), std::move(request_), info.kind, info.method, info.id,
                info.stateless);
  if (auto* span = observer.span()) {
    if (observer.decision_id().empty()) span->on_decision(nullptr, false);
    span->on_settled(gate.loop().now());
    judged.carry_trace(span->traceparent(), span->state_to_add());
  }
  relay_->send(std::move(judged));
}

void Exchange::perform(action::End& action) {
  settle(std::move(action.reservation).refund());
  observer.on_ending(observer.take_owed(), "unsent");
  session.untrack_request();
  if (approval_wait_) approval_wait_->withdraw_question();
  if (const auto* refusal = std::get_if<policy::Refusal>(&action.ending)) {
    refuse(*refusal, action.needs_record);
  } else if (const auto* error = std::get_if<mcp::Error>(&action.ending)) {
    reject(*error);
  } else {
    // A cancelled request gets a reply with no answer in it.
    reply.begin_stream();
  }
  if (auto* span = observer.span()) {
    span->on_settled(gate.loop().now());
    span->end_as("cancelled");
  }
  finish();
}

void Exchange::perform(action::Refund& action) {
  settle(std::move(action.reservation).refund());
}

void Exchange::reject(const mcp::Error& error) {
  log::info("refused a message from {} at {} with {} ({}): {}", caller_->name, address_, error.status,
            error.code, error.message);
  send_error(error);
}

void Exchange::send_error(const mcp::Error& error) {
  if (auto* span = observer.span()) span->on_error(error.code);
  reply.fail(info.id, {.status = error.status,
                       .message = error.message,
                       .sent = false,
                       .code = error.code,
                       .challenge = std::string(error.status == 401 ? kInvalidTokenChallenge : "")});
}

void Exchange::refuse(const policy::Refusal& refusal, bool needs_record) {
  if (!info.is_request() && refusal.by_gate) {
    reject({403, mcp::kRefusedByPolicy, refusal.message});
    return;
  }
  const auto error = error_for(refusal);
  if (needs_record && (!error || info.is_call())) informed_observer().on_refusal(refusal, judged_by());
  if (error) {
    send_error(*error);
    return;
  }
  if (!info.is_request()) {
    if (!observer.is_summarised()) log::info("dropped a notification from {}: {}", address_, refusal.message);
    reply.say(202, "");
    return;
  }
  if (info.method == mcp::Method::unknown && refusal.code == policy::Code::not_listed) {
    reject({info.stateless ? 404 : 200, mcp::kMethodNotFound, refusal.message});
    return;
  }
  mcp::Refusal told{observer.decision_id(), to_string(refusal.code), refusal.rule, refusal.message, {},
                    refusal.approval_id};
  if (refusal.retry_after)
    told.retry_after_seconds = std::chrono::ceil<std::chrono::seconds>(*refusal.retry_after).count();
  if (!observer.is_summarised())
    log::info("refused {}: {} by {} (decision {}): {}", observer.label(), told.code, text::quote(told.rule),
              told.decision_id, told.message);
  // A client that asked for a task, or for anything but a call, could not parse a tool result.
  const bool as_result = info.is_call() && !info.starts_task;
  if (auto* span = observer.span()) as_result ? span->on_tool_error() : span->on_error(mcp::kRefusedByPolicy);
  reply.say(200, as_result ? mcp::refusal_as_result(info.id, told) : mcp::refusal_as_error(info.id, told));
}

void Exchange::settle(std::optional<store::Operation> operation) {
  if (!operation) return;
  reply.pause_output();
  if (relay_) relay_->regulate();
  gate.context().store.ask(std::move(*operation),
                           [this, self = shared_from_this()](const store::Outcome& outcome) {
                             if (outcome.status == store::Outcome::Status::unavailable)
                               log::warn("a refund, ticket, task or digest for {} at {} may be lost: {}",
                                         caller_->name, address_, outcome.error);
                             reply.resume_output();
                             if (relay_) relay_->regulate();
                           });
}

void Exchange::finish() {
  if (std::exchange(is_finished_, true)) return;
  if (relay_) relay_->close();
  observer.on_finish();
  approval_wait_.reset();
  ToolFetch::Waiter::unlink();
  tool_fetch_.reset();
  session.close();
  reply.end();
  if (std::exchange(self_, nullptr)) --gate.context().process.unattended;
}

void Exchange::announce_new_list() {
  if (relay_) relay_->announce_new_list();
}

void Exchange::withdraw_access() {
  if (info.verb == Verb::end_session || defer(&Exchange::withdraw_access)) return;
  if (relay_) {
    relay_->fail(
        {.status = 401, .message = kAccessWithdrawn, .challenge = std::string(kInvalidTokenChallenge)});
  } else if (admission_.awaits_approval()) {
    advance(event::Stop{policy::Refusal{.code = policy::Code::denied,
                                        .rule = "auth",
                                        .message = "Your access was withdrawn while this call waited.",
                                        .by_gate = true}});
  } else {
    advance(event::Stop{mcp::Error{401, mcp::kInternalError, "your access was withdrawn"}});
  }
}

void Exchange::wind_down() {
  if (defer(&Exchange::wind_down)) return;
  const bool must_end =
      gate.stage() >= (info.is_endless() ? Gate::Stage::ending_streams : Gate::Stage::ending_all);
  if (relay_) {
    if (must_end) relay_->end_early();
  } else if (admission_.awaits_approval()) {
    advance(event::Deadline());
  } else if (must_end) {
    advance(event::Stop{
        mcp::Error{503, mcp::kInternalError, "shutting down; nothing was sent, so retry shortly"}});
  }
}

void Exchange::pause() {
  if (!std::exchange(client_is_slow_, true) && relay_) relay_->regulate();
}

void Exchange::resume() {
  if (std::exchange(client_is_slow_, false) && relay_) relay_->regulate();
}

void Exchange::cancel() {
  reply.disconnect();
  if (is_finished_ || defer(&Exchange::cancel)) return;
  if (relay_) {
    relay_->on_client_left();
  } else {
    advance(event::Stop());
  }
}

const mcp::Message& Exchange::message() {
  if (!message_)
    message_ = request_.verb == Verb::post
                   ? mcp::read_message(snapshot_ ? snapshot_->reader : gate.context().reader, request_.body)
                   : mcp::Message();
  return *message_;
}

Subject Exchange::subject() {
  return info.verb == Verb::post ? Subject::of(message(), request_.body, info.stateless) : Subject();
}

Observer& Exchange::informed_observer() {
  if (!observer.has_description()) observer.describe(message(), subject(), request_.headers, judged_by());
  return observer;
}

const policy::Policy& Exchange::judged_by() const {
  return admission_.policy() != nullptr ? *admission_.policy() : *gate.policy();
}

store::Approval Exchange::with_params(store::Approval request) const {
  request.params = json::find_span(request_.body, {"params"});
  return request;
}

}  // namespace callgate::gate
