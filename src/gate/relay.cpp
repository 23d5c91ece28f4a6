#include "relay.h"

#include <fmt/format.h>

#include "callgate/gate/error_texts.h"
#include "callgate/mcp/mirror.h"
#include "callgate/os/log.h"
#include "exchange.h"

namespace callgate::gate {

Relay::Relay(Exchange& exchange, Reservation reservation, ReplyRules&& rules)
    : exchange_(exchange),
      info_(exchange.info),
      reservation_(std::move(reservation)),
      filter_(std::move(rules), exchange.party, info_),
      inspector_(exchange.gate.loop(), *this, exchange.reply,
                 exchange.caller()->account_in(exchange.gate.budget()), exchange.gate.settings().max_message),
      sent_at_(exchange.gate.loop().now()),
      timer_(exchange.gate.loop(), [this] { on_timer(); }),
      is_acknowledged_(info_.verb == Verb::listen) {}

void Relay::send(Judged&& judged) {
  const Request& request = judged.request();
  const identity::Caller& caller = *exchange_.party.caller;
  needs_ = filter_.needs(exchange_.gate.settings().tells_callers_apart);
  inspector_.expect(
      {.id = info_.id,
       .list = filtered_list(),
       .needs = needs_,
       .is_endless = info_.is_endless(),
       .is_private = caller.authenticated() && (info_.stateless || info_.method == mcp::Method::tools_list),
       .is_call = info_.is_call()});
  if (exchange_.session.has_session() || needs_.screens || needs_.observes || info_.is_endless())
    client_headers_ = request.headers;
  if (info_.verb == Verb::listen) resumes_from_ = request.headers.find(mcp::kLastEventHeader).value_or("");
  if (info_.is_endless() && request.has_mirror) token_ends_ = caller.expires;
  restart_timer();

  auto flow = exchange_.gate.upstream().send(std::move(judged), *this);
  if (exchange_.is_finished()) return;
  upstream_ = std::move(flow);
  regulate();
}

void Relay::regulate() {
  restart_timer();
  if (exchange_.client_is_slow() || exchange_.reply.is_paused() || exchange_.suspension.is_active()) {
    upstream_.pause();
  } else {
    upstream_.resume();
  }
}

template <typename... Parts>
bool Relay::defer(void (Relay::*event)(Parts...), std::type_identity_t<Parts>... parts) {
  if (!exchange_.suspension.is_active()) return false;
  exchange_.suspension.defer([this, event, ... kept = Kept<Parts>(parts)] {
    if (!exchange_.is_finished()) (this->*event)(kept...);
  });
  return true;
}

void Relay::on_head(ReplyHead head) {
  if (exchange_.is_finished()) return;
  const auto alive = exchange_.shared_from_this();
  restart_timer();
  note_status(head.status);
  exchange_.observer.on_contact(head.status < 500);
  if (head.was_turned_away) settle_as_unsent();
  if (head.status >= 400 && !resumes_from_.empty() &&
      answer_for_lost_stream(
          {.message = fmt::format("the server refused to resume its stream with HTTP {}; the "
                                  "call may or may not have run",
                                  head.status)})) {
    exchange_.finish();
  } else if (const auto failure = translate_session(head)) {
    on_failure(*failure);
  } else {
    inspector_.on_head(std::move(head));
    send_list_change();
  }
}

void Relay::note_status(int status) {
  status_ = status;
  if (status == 404 && info_.verb == Verb::post) exchange_.session.forget_session();
}

std::optional<Failure> Relay::translate_session(ReplyHead& head) {
  constexpr std::size_t kLongest = identity::SessionIds::kMaxUpstreamId;
  SessionTracker& session = exchange_.session;
  if (head.session.empty()) return std::nullopt;
  const bool is_new = info_.method == mcp::Method::initialize && !info_.stateless &&
                      head.session != session.session().upstream;
  if (is_new && head.session.size() > kLongest)
    return Failure{.message = fmt::format("the server's session id is longer than {} bytes", kLongest)};
  head.session = is_new ? session.mint(head.session) : session.client_id();
  return std::nullopt;
}

void Relay::on_piece(std::string_view piece) {
  if (defer(&Relay::on_piece, piece)) return;
  const auto alive = exchange_.shared_from_this();
  restart_timer();
  inspector_.on_piece(piece);
}

void Relay::on_message(std::string_view rest, const mcp::EventFields& fields) {
  if (defer(&Relay::on_message, rest, fields)) return;
  const auto alive = exchange_.shared_from_this();
  restart_timer();
  inspector_.on_message(rest, fields);
  send_list_change();
}

void Relay::on_comment(std::string_view comment) {
  restart_timer();
  exchange_.reply.send_comment(filter_.redacts() ? "keep-alive" : comment);
}

void Relay::on_end() {
  if (exchange_.is_finished() || defer(&Relay::on_end)) return;
  const auto alive = exchange_.shared_from_this();
  // The server of a stream whose events have ids may close it on purpose, and the client then resumes.
  if (inspector_.owes_answer() && !is_resumable()) {
    on_failure(
        {.message = "the server ended its stream without answering; the call may or may not have run"});
    return;
  }
  inspector_.cut();
  exchange_.finish();
}

void Relay::on_failure(const Failure& failure) {
  if (exchange_.is_finished() || defer(&Relay::on_failure, failure)) return;
  note_status(failure.status);
  if (failure.status == 502 || failure.status == 504) exchange_.observer.on_contact(false);
  fail(failure);
}

void Relay::settle_as_unsent() {
  exchange_.settle(std::move(reservation_).refund());
  if (filter_.followed() != nullptr) exchange_.settle(filter_.followed()->as_unsent());
  exchange_.observer.on_ending(exchange_.observer.take_owed(), "unsent");
}

void Relay::fail(const Failure& failure) {
  const auto alive = exchange_.shared_from_this();
  SessionTracker& session = exchange_.session;
  inspector_.cut();
  if (!failure.sent) settle_as_unsent();
  if (auto* span = exchange_.observer.span()) span->on_error(failure.code);
  // If the server is really gone, the client's attempt to resume brings the error.
  const bool will_resume = failure.interrupted && is_resumable() && session.is_tracked();
  const bool must_answer = inspector_.owes_answer() && !session.is_cancelled() && !will_resume;
  if (must_answer || !exchange_.reply.has_head()) {
    log::warn("{} failed with {}: {}", exchange_.observer.label(), failure.status, failure.message);
    if (session.is_cancelled()) ending_ = "cancelled";
    session.untrack_request();
    if (!answer_for_lost_stream(failure)) exchange_.reply.fail(info_.id, failure);
  } else if (!failure.interrupted && info_.is_endless()) {
    log::warn("a stream for {} at {} was ended: {}", exchange_.party.caller->name, exchange_.party.address,
              failure.message);
  }
  exchange_.finish();
}

/// A failed resumption would leave its request unanswered, since clients do not read a GET's error.
bool Relay::answer_for_lost_stream(const Failure& failure) {
  if (resumes_from_.empty()) return false;
  const auto lost =
      exchange_.gate.shared().requests.claim_by_event(exchange_.session.session().upstream, resumes_from_);
  if (!lost) return false;
  exchange_.observer.on_ending(lost->result, "failed");
  exchange_.reply.begin_stream();
  exchange_.reply.say(200,
                      mcp::error_reply(lost->id, {failure.status, mcp::kInternalError, failure.message}));
  return true;
}

Screened Relay::screen(std::string_view message, const mcp::Outline& outline, bool is_answer) {
  if (info_.is_endless()) filter_.adopt(exchange_.gate.policy());
  Screened screened = prepared_ && prepared_->screened ? std::move(*prepared_->screened)
                                                       : filter_.screen(message, outline, is_answer);
  for (const ServerRefusal& refused : screened.refusals)
    exchange_.observer.on_server_refusal(refused, filter_.policy());
  if (const mcp::Id question = screened.dropped_for ? outline.request_id() : mcp::Id()) {
    // It is noted, so that its answer is not counted toward another question with the same id.
    exchange_.session.note_question(question);
    send_for_client(mcp::error_reply(question, {200, mcp::kMethodNotFound, screened.dropped_for->message}));
  }
  return screened;
}

std::optional<std::string> Relay::filter_list(std::string_view response, const mcp::ListKind& kind) {
  if (prepared_ && prepared_->listed.data() == response.data() && only(kind.list) == info_.asked_list)
    return std::move(prepared_->filtered);
  return filter_.filter_list(response, kind, exchange_.gate.shared().catalog, exchange_.gate.loop().now());
}

/// A task's result comes later and apart, and so stays unread.
void Relay::before_answer(std::string_view message, const mcp::Outline& outline) {
  if (filter_.followed() != nullptr && outline.new_task().empty())
    exchange_.settle(prepared_ && prepared_->digest ? std::move(*prepared_->digest)
                                                    : filter_.followed()->as_read(message));
}

void Relay::before_response(std::string_view message, const mcp::Outline& outline, bool is_answer) {
  SessionTracker& session = exchange_.session;
  if (exchange_.gate.settings().tells_callers_apart && (info_.is_call() || info_.verb == Verb::listen))
    exchange_.settle(claim_task(outline, exchange_.party, info_.tool));
  if (is_answer) {
    if (auto* span = exchange_.observer.span()) span->on_answer(outline);
    Reservation reservation = std::move(reservation_);
    // A 5xx under no id, or another, may be from something in front of a server that did act.
    const bool stays_charged = session.is_cancelled() || (status_ >= 500 && !outline.has_id(info_.id));
    exchange_.observer.on_response(exchange_.observer.take_owed(), message, outline, stays_charged);
    if (!stays_charged) exchange_.settle(std::move(reservation).commit(outline));
    session.untrack_request();
  } else if (info_.verb == Verb::listen && session.has_session()) {
    // On a POST's stream, the client could have provoked an error under any id that it likes.
    const auto detached = exchange_.gate.shared().requests.claim(session.session().upstream, outline.id());
    if (!detached) return;
    exchange_.observer.on_response(detached->result, message, outline);
    exchange_.settle(std::move(detached->reservation).commit(outline));
  }
}

void Relay::on_server_message(const mcp::Outline& outline) {
  const std::string method = outline.method();
  is_acknowledged_ |= method == "notifications/subscriptions/acknowledged";
  if (method == "notifications/tools/list_changed") exchange_.gate.shared().catalog.forget();
  if (const auto question = outline.request_id(); question && method != "ping") {
    exchange_.session.note_question(question);
  } else if (const auto withdrawn = outline.cancelled_id()) {
    exchange_.session.note_answer(withdrawn);
  }
}

void Relay::announce_new_list() {
  has_list_change_ = info_.wants_list_changes;
  send_list_change();
}

void Relay::send_list_change() {
  if (!has_list_change_ || !is_acknowledged_ || exchange_.is_finished() || !exchange_.reply.is_stream())
    return;
  has_list_change_ = false;
  exchange_.reply.say(200, mcp::tools_changed(info_.id));
}

/// It goes through the gate like any other, with the headers that the client's own POST would have.
void Relay::send_for_client(std::string message) {
  const SessionTracker& session = exchange_.session;
  exchange_.gate.submit_unattended(
      {.body = std::move(message),
       .headers = mcp::headers_for_post(client_headers_),
       .session = session.has_session() ? std::optional(session.client_id()) : std::nullopt,
       .caller = exchange_.caller(),
       .address = std::string(exchange_.party.address)});
}

void Relay::restart_timer() {
  if (exchange_.is_finished()) return;
  if (token_ends_) {
    timer_.set(*token_ends_ - wall_clock());
  } else if (exchange_.client_is_slow() || exchange_.suspension.is_active() || info_.is_endless() ||
             info_.method == mcp::Method::tasks_result) {
    timer_.cancel();
  } else {
    timer_.set(exchange_.gate.settings().timeout);
  }
}

void Relay::on_timer() {
  const auto alive = exchange_.shared_from_this();
  if (token_ends_) {
    end_early();
    return;
  }
  const SessionTracker& session = exchange_.session;
  const Duration timeout = exchange_.gate.settings().timeout;
  const auto awaited = session.last_awaited_client(sent_at_);
  if (awaited && *awaited + timeout > exchange_.gate.loop().now() && inspector_.owes_answer()) {
    timer_.set(*awaited + timeout);
    return;
  }
  // In a session, closing a request's stream does not cancel it.
  const bool goes_on = session.has_session() && inspector_.owes_answer() && !session.is_cancelled() &&
                       info_.method != mcp::Method::initialize;
  on_failure(
      {504, fmt::format("the server was silent for {}; the call may or may not have run (see --timeout)",
                        format_duration(timeout))});
  if (goes_on) send_for_client(mcp::cancellation(info_.id, kTimeoutReason));
}

void Relay::end_early() {
  if (!info_.is_endless() || !exchange_.reply.is_stream()) {
    fail({503, kShutDownUnanswered});
    return;
  }
  if (inspector_.owes_answer()) exchange_.reply.say(200, mcp::subscription_closed(info_.id));
  exchange_.finish();
}

void Relay::on_client_left() {
  ending_ = "client_left";
  // In a session the server goes on with a request whose client has left, so its id stays taken.
  detach();
  exchange_.finish();
}

bool Relay::is_resumable() const {
  return !info_.stateless && !exchange_.reply.last_event().empty();
}

void Relay::detach() {
  SessionTracker& session = exchange_.session;
  if (!session.is_tracked() || session.is_cancelled()) return;
  session.detach(std::move(reservation_), is_resumable() ? exchange_.observer.take_owed() : std::nullopt,
                 exchange_.reply.last_event());
}

void Relay::close() {
  const Gate& gate = exchange_.gate;
  if (is_resumable()) detach();
  if (is_resumable() && !resumes_from_.empty()) {
    gate.shared().requests.advance(exchange_.session.session().upstream, resumes_from_,
                                   exchange_.reply.last_event(), gate.loop().now() + gate.settings().timeout);
  }
  if (exchange_.session.is_cancelled()) ending_ = "cancelled";
  exchange_.observer.on_ending(exchange_.observer.take_owed(), ending_);
  if (auto* span = exchange_.observer.span(); span != nullptr && !info_.is_endless() && !is_resumable())
    span->end_as(ending_);
  timer_.cancel();
  inspector_.stop();
  upstream_.reset();
}

}  // namespace callgate::gate
