#include "reply_reader.h"

#include "callgate/base/unicode.h"
#include "callgate/gate/error_texts.h"
#include "callgate/gate/http_rules.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/mirror.h"
#include "callgate/os/log.h"
#include "link.h"

namespace callgate::router {

ReplyReader::ReplyReader(Link& link, gate::Request request, mcp::Id id, const Call& call, Receiver& receiver)
    : link_(link),
      receiver_(&receiver),
      request_(std::move(request)),
      id_(std::move(id)),
      epoch_(link.epoch()),
      last_event_(call.resumes_from),
      submit_(link.loop(), [this] { submit(); }),
      resume_(link.loop(), [this] { submit(); }),
      deadline_(link.loop(), [this] { on_deadline(); }),
      is_listening_(request_.verb == gate::Verb::listen),
      is_subscription_(call.method == "subscriptions/listen"),
      client_resumes_(call.client_resumes),
      is_resumed_(!last_event_.empty()) {
  submit_.schedule();
}

void ReplyReader::submit() {
  const auto alive = shared_from_this();
  gate::Gate* gate = link_.gate();
  if (gate == nullptr || (is_resumed_ && epoch_ != link_.epoch())) {
    finish(is_resumed_ ? lost_answer() : link_.unavailable());
    return;
  }
  if (is_resumed_) {
    request_ = link_.request_to(gate::Verb::listen);
    request_.headers.add(mcp::kLastEventHeader, last_event_);
    // The gate times no resumed stream, as it cannot tell that one is owed an answer.
    silence_ = gate->settings().timeout;
    if (id_ && !deadline_.is_set()) deadline_.set(silence_);
  }
  has_ended_ = false;
  buffer_.emplace(gate->settings().max_message, link_.account());
  auto flow = gate->submit(std::move(request_), *this);
  if (!has_ended_) flow_ = std::move(flow);
  if (is_paused_) flow_.pause();
}

void ReplyReader::pause() {
  is_paused_ = true;
  flow_.pause();
}

void ReplyReader::resume() {
  is_paused_ = false;
  flow_.resume();
}

void ReplyReader::cancel() {
  receiver_ = nullptr;
  if (!self_) close();
}

void ReplyReader::close() {
  const auto last = std::move(self_);
  has_ended_ = true;
  unlink();
  submit_.cancel();
  resume_.cancel();
  deadline_.cancel();
  flow_.reset();
}

void ReplyReader::on_head(gate::ReplyHead head) {
  head_ = std::move(head);
  if (receiver_ == nullptr) return;
  if (!head_.session.empty()) link_.on_session_id(epoch_, head_.session);
  if (head_.body == gate::Body::events) receiver_->on_stream();
}

void ReplyReader::on_comment(std::string_view /*comment*/) {
  if (receiver_ != nullptr) receiver_->on_keep_alive();
}

/// Some servers send a subscription's messages as lines of one JSON body.
void ReplyReader::on_piece(std::string_view piece) {
  if (!is_subscription_ || head_.body == gate::Body::events || head_.length) {
    buffer_->add(piece);
    return;
  }
  const auto alive = shared_from_this();
  while (!piece.empty() && receiver_ != nullptr) {
    if (mcp::take_line(piece, *buffer_)) read_buffer();
  }
}

void ReplyReader::on_message(std::string_view rest, const mcp::EventFields& fields) {
  constexpr std::uint64_t kLongestRetry = 30'000;
  if (receiver_ == nullptr) return;
  const auto alive = shared_from_this();
  if (fields.id) last_event_ = is_header_value(*fields.id) ? *fields.id : "";
  if (const auto retry = text::parse_unsigned(fields.retry))
    retry_ = Duration(std::min(*retry, kLongestRetry));
  if (deadline_.is_set()) deadline_.set(silence_);
  if (!gate::is_message_event(fields)) {
    buffer_->take();
  } else if (buffer_->empty()) {
    read(rest);
  } else {
    buffer_->add(rest);
    read_buffer();
  }
  if (receiver_ != nullptr && client_resumes_ && fields.id && !last_event_.empty())
    receiver_->on_position(last_event_, fields.retry.empty() ? "" : std::to_string(retry_.count()));
}

void ReplyReader::read_buffer() {
  auto whole = buffer_->take();
  const mcp::Outline* outline = whole.dropped();
  if (outline == nullptr) {
    read(whole.text());
    return;
  }
  const std::string why = whole.why_dropped("max_message");
  log::warn("dropped a message from {}: {}", link_.server().name, why);
  if (id_ && outline->is_response())
    finish(Response::of({502, mcp::kInternalError, why + "; the call has run"}));
}

void ReplyReader::read(std::string_view text) {
  Message message;
  Response response;
  std::string_view id;
  for (const auto& [key, key_text, value] : json::member_spans(text)) {
    if (key == "id") id = value;
    if (key == "method") message.method = json::unquote(value);
    if (key == "params") message.params = value;
    if (key == "result") response.result = value;
    if (key == "error") response.error = value;
  }
  if (response.result.empty() && response.error.empty()) {
    message.id = mcp::Id::from_text(id);
    if (message.id && deadline_.is_set()) deadline_.set(gate::RequestTable::kQuestionLife);
    if (!message.method.empty()) receiver_->on_message(std::move(message));
    return;
  }
  // Without a stream, the status says whose error it is.
  if (head_.body != gate::Body::events || (id_ && (id == id_.text() || mcp::Id::from_text(id) == id_))) {
    response.status = head_.status;
    if (head_.status >= 400) response.headers = std::make_shared<Headers>(std::move(head_.headers));
    response.was_turned_away = head_.was_turned_away && !is_resumed_;
    finish(is_resumed_ && head_.status >= 400 && id_ ? lost_answer() : std::move(response));
  }
}

void ReplyReader::on_end() {
  const auto alive = shared_from_this();
  has_ended_ = true;
  flow_.reset();
  if (receiver_ == nullptr) {
    close();
  } else if (head_.body != gate::Body::events || last_event_.empty() || !link_.has_session()) {
    finish(id_ ? lost_answer() : Response{.status = head_.status});
  } else if (client_resumes_) {
    finish({});
  } else {
    is_resumed_ = true;
    resume_.set(retry_);
  }
}

void ReplyReader::on_deadline() {
  const auto alive = shared_from_this();
  close();
  if (receiver_ == nullptr) return;
  link_.tell(mcp::cancellation(id_, gate::kTimeoutReason));
  finish(Response::of({504, mcp::kInternalError, gate::kAnswerTimedOut}));
}

void ReplyReader::finish(Response response) {
  if (has_ended_ || !buffer_) {
    close();
  } else {
    self_ = shared_from_this();
    link_.server().lingering.push_back(*this);
    deadline_.set(kLinger);
  }
  // The link may cancel this very request when it learns that its session is lost.
  if (response.status >= 400 && !is_listening_) link_.on_refused(epoch_, response);
  if (receiver_ != nullptr) std::exchange(receiver_, nullptr)->on_response(std::move(response));
}

}  // namespace callgate::router
