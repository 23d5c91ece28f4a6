
#include <algorithm>

#include "callgate/base/unicode.h"
#include "callgate/gate/error_texts.h"
#include "callgate/gate/http_rules.h"
#include "callgate/mcp/mirror.h"
#include "callgate/os/log.h"
#include "conversation.h"

namespace callgate::frontend {
namespace {

using namespace std::chrono_literals;

/// An answered stream gets this long to end, which keeps its connection for the next request.
constexpr Duration kLinger = 1s;
constexpr Duration kLongestRetry = 30s;

}  // namespace

Conversation::Exchange::Exchange(Conversation& conversation)
    : deadline(conversation.gate_.loop(), [this] { give_up(); }),
      conversation_(conversation),
      message_(conversation.gate_.settings().max_message,
               conversation.caller_->account_in(conversation.gate_.budget())),
      reopen_(conversation.gate_.loop(), [this] { reopen(); }) {}

void Conversation::Exchange::start(gate::Request request) {
  session_ = request.session.value_or("");
  status_ = 0;
  auto flow = conversation_.service_.submit(std::move(request), *this);
  if (!finished_) flow_ = std::move(flow);
  if (conversation_.channel_.congested()) flow_.pause();
}

void Conversation::Exchange::finish() {
  if (std::exchange(finished_, true)) return;
  streaming_ = false;
  deadline.cancel();
  reopen_.cancel();
  flow_.reset();
  claims.reset();
  if (!std::exchange(done, true)) conversation_.on_finished(*this);
  conversation_.pump_.schedule();
}

void Conversation::Exchange::on_head(gate::ReplyHead head) {
  status_ = head.status;
  streaming_ = head.body == gate::Body::events && !finished_;
  has_streamed_ = has_streamed_ || streaming_;
  if (method == mcp::Method::initialize && !stateless && status_ < 300 && !head.session.empty())
    conversation_.session_ = head.session;
  // Some servers say 404 to a GET because they have no stream at all.
  if (status_ == 404 && (!listens || has_streamed_)) conversation_.lose_session(session_);
}

void Conversation::Exchange::on_message(std::string_view rest, const mcp::EventFields& fields) {
  message_.add(rest);
  auto message = message_.take();
  if (finished_) return;
  if (fields.id) last_event_ = *fields.id;
  if (const auto retry = text::parse_unsigned(fields.retry))
    retry_ = Duration(std::min<std::uint64_t>(*retry, kLongestRetry.count()));
  back_off_ = {};
  extend_deadline(Duration());
  if (const mcp::Outline* outline = message.dropped()) {
    log::warn("dropped a message from the server: {}", message.why_dropped("--max-message"));
    if (outline->is_response() && !listens) fail(message.why_dropped("--max-message"));
  } else if (!text::trim(message.text()).empty() && gate::is_message_event(fields)) {
    take_message(std::move(message.text()));
  }
  if (conversation_.channel_.congested()) flow_.pause();
}

void Conversation::Exchange::extend_deadline(Duration at_least) {
  if (!done && !blocks && deadline.is_set())
    deadline.set(std::max(at_least, conversation_.gate_.settings().timeout));
}

void Conversation::Exchange::give_up() {
  if (id && !done && !blocks)
    conversation_.service_.submit_unattended(
        conversation_.address({.body = mcp::cancellation(id, gate::kTimeoutReason)}, true));
  fail(gate::kAnswerTimedOut);
}

void Conversation::Exchange::take_message(std::string message) {
  if (!streaming_ && !id) {
    if (status_ >= 400 && !listens)
      log::warn("a notification or response was refused with {}: {}", status_, text::quote(message));
    return;
  }
  const auto outline = mcp::Outline::of(message);
  if (!json::Reader().well_formed(message) || (!outline.is_response() && outline.method().empty())) {
    log::info("skipped what the server sent, which is no message: {}", text::quote(message));
    return;
  }
  mcp::put_on_one_line(message);
  if (!outline.is_response()) {
    if (outline.method() == "notifications/tools/list_changed") conversation_.knows_tools_ = false;
    if (outline.request_id() && outline.method() != "ping")
      extend_deadline(gate::RequestTable::kQuestionLife);
    conversation_.say(message);
  } else if (awaits(outline)) {
    conclude(message, outline);
  } else if (!streaming_ && outline.has_error && !done) {
    // Over HTTP the status says whose error it is, and here only the id can.
    conclude(mcp::with_id(id, message), outline);
  } else {
    auto& all = conversation_.exchanges_;
    const auto other =
        std::ranges::find_if(all, [&outline](const Exchange& each) { return each.awaits(outline); });
    if (other != all.end()) other->conclude(message, outline);
  }
}

void Conversation::Exchange::conclude(std::string_view response, const mcp::Outline& outline) {
  done = true;
  claims.reset();
  reopen_.cancel();
  deadline.set(kLinger);
  conversation_.on_answer(*this, response, outline);
  conversation_.on_finished(*this);
}

void Conversation::Exchange::fail(const std::string& why) {
  claims.reset();
  if (id && !done && !own) conversation_.say(mcp::error_reply(id, {502, mcp::kInternalError, why}));
  finish();
}

void Conversation::Exchange::on_end() {
  const bool was_stream = std::exchange(streaming_, false);
  if (finished_) return;
  if (listens) {
    end_listening(was_stream);
  } else if (id && !done && was_stream && !stateless && is_header_value(last_event_) &&
             !last_event_.empty()) {
    // The gate times no resumed stream, as it cannot tell that one is owed an answer.
    if (!deadline.is_set() && method != mcp::Method::tasks_result)
      deadline.set(conversation_.gate_.settings().timeout);
    reopen_.set(retry_);
  } else {
    fail(gate::kAnswerLost);
  }
}

void Conversation::Exchange::end_listening(bool was_stream) {
  const bool may_pass = status_ >= 500 || status_ == 409 || status_ == 429;
  if (!was_stream && !may_pass && (last_event_.empty() || status_ == 404)) {
    finish();
    return;
  }
  // A server that cannot resume may still open a new stream.
  if (!was_stream && !may_pass) last_event_.clear();
  reopen_.set(retry_ + back_off_);
  back_off_ = std::clamp<Duration>(back_off_ * 2, 250ms, kLongestRetry);
}

void Conversation::Exchange::reopen() {
  gate::Request request = conversation_.address({.verb = gate::Verb::listen}, true);
  if (!last_event_.empty() && is_header_value(last_event_))
    request.headers.add(mcp::kLastEventHeader, last_event_);
  start(std::move(request));
}

}  // namespace callgate::frontend
