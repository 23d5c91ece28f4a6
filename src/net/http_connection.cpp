#include "http_connection.h"

#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

namespace callgate::net {
namespace {

/// Closing with input unread can destroy the answer in the client's kernel, so the input is drained this
/// long.
constexpr Duration kLinger{2000};
constexpr Duration kFirstRequestGrace{1000};
/// The end of a client's input is taken for its leaving, but not this soon: `nc` ends it after the request.
constexpr Duration kUnwatched{20};
/// A body must average this many bytes a millisecond, or a trickle could hold its memory for ever.
constexpr std::size_t kSlowestBody = 16;

}  // namespace

HttpConnection::HttpConnection(HttpServer& server, StreamPtr stream, std::string peer)
    : server_(server),
      limits_(server.shared_.limits),
      stream_(std::move(stream)),
      peer_(std::move(peer)),
      parser_(HttpParser::Side::request, limits_.max_head),
      unsent_(server.shared_.budget),
      account_(server.shared_.budget),
      timer_(server.loop_, [this] { on_timeout(); }),
      proceed_(
          server.loop_, [this] { proceed(); }, Phase::tidy),
      handler_(server.make_handler_(*this)) {
  stream_->start(*this);
  timer_.set(limits_.header_timeout);
  if (!server.admit()) {
    refuse({503, fmt::format("all {} connections are in use; retry, or raise --max-connections",
                             limits_.max_connections)});
  }
  if (!handler_->authenticates()) return;
  server.evictable_.push_back(eviction_entry_);
  ++server.shared_.unauthenticated;
}

void HttpConnection::stop_being_evictable() {
  if (!eviction_entry_.is_linked()) return;
  eviction_entry_.unlink();
  --server_.shared_.unauthenticated;
}

void HttpConnection::vouch(Budget::Owner owner) {
  stop_being_evictable();
  account_.owner = owner;
}

void HttpConnection::evict() {
  stop_being_evictable();
  abort();
}

HttpConnection::~HttpConnection() {
  stop_being_evictable();
  --server_.shared_.connections;
}

void HttpConnection::on_data(std::string_view bytes) {
  if (state_ >= State::lingering) return;
  backlog_.feed(bytes, [this](std::string_view& input) { parse(input); });
  if (stream_ && state_ != State::lingering && backlog_.size() > limits_.max_head) stream_->pause_reading();
}

void HttpConnection::parse(std::string_view& input) {
  // A client that reads no answers gets no more of them.
  while (state_ <= State::body && !input.empty() && !congested()) {
    if (state_ == State::idle) {
      state_ = State::head;
      timer_.set(limits_.header_timeout);
    }
    switch (parser_.next(input)) {
      case HttpParser::Event::need_more: return;
      case HttpParser::Event::fault: refuse(parser_.fault()); break;
      case HttpParser::Event::head: on_head(); break;
      case HttpParser::Event::body: on_body(parser_.body()); break;
    }
  }
}

void HttpConnection::on_head() {
  const HttpHead& head = parser_.head();
  keep_alive_ = head.keep_alive && head.http11;
  state_ = State::body;
  handler_->on_head(head);
  if (state_ == State::body) begin_body();
}

void HttpConnection::suspend() {
  state_ = State::suspended;
  timer_.set(limits_.client_timeout);
}

void HttpConnection::read_on() {
  if (state_ != State::suspended) return;
  state_ = State::body;
  stream_->resume_reading();
  begin_body();
  on_data({});
}

void HttpConnection::begin_body() {
  const HttpHead& head = parser_.head();
  if (head.length > limits_.max_body) {
    refuse_large_body();
    return;
  }
  if (const std::size_t size = head.length.value_or(0);
      size > Lease::kFree && !account_.has_room(size - Lease::kFree)) {
    refuse({Budget::kShareSpent.status, Budget::kShareSpent.message});
    return;
  }
  if (head.has_body && head.http11 &&
      text::iequals(head.headers.find("Expect").value_or(""), "100-continue")) {
    stream_->write("HTTP/1.1 100 Continue\r\n\r\n");
  }
  // A declared length is only a claim, so little is set aside for it.
  body_.reserve(std::min<std::size_t>(head.length.value_or(0), 256 * kKiB) +
                (head.has_body ? kReadAhead : 0));
  lease_ = Lease(account_);
  body_began_ = server_.loop_.now();
  on_body({});
}

void HttpConnection::on_body(std::string_view piece) {
  const std::size_t size = body_.size() + piece.size();
  if (size > limits_.max_body) {
    refuse_large_body();
    return;
  }
  if (!lease_.cover(size)) {
    const auto [status, why] = lease_.refusal();
    refuse({status, why});
    return;
  }
  body_ += piece;
  if (parser_.done()) {
    state_ = State::answering;
    stream_->pause_reading();
    timer_.set(kUnwatched);
    handler_->on_request(parser_.head(), std::exchange(body_, {}), std::move(lease_));
  } else if (server_.loop_.now() - body_began_ > limits_.client_timeout + Duration(size / kSlowestBody)) {
    on_timeout();
  } else {
    timer_.set(limits_.client_timeout);
  }
}

void HttpConnection::refuse_large_body() {
  refuse({413, fmt::format("the body is larger than {}; send less, or raise --max-body",
                           format_size(limits_.max_body))});
}

void HttpConnection::refuse(const HttpFault& fault) {
  keep_alive_ = false;
  discard(body_);
  lease_.release();
  handler_->on_fault(fault);
}

void HttpConnection::begin(int status, std::string_view fields, std::optional<std::size_t> length) {
  if (!stream_) return;
  state_ = State::answering;
  keep_alive_ = keep_alive_ && parser_.done() && !server_.draining_;
  const bool never_has_body = status == 204 || status == 304;
  bodiless_ = never_has_body || parser_.head().is("HEAD");
  chunked_ = !length && !bodiless_ && parser_.head().http11;
  Buffer head;
  namespace http = boost::beast::http;
  const std::string_view reason = http::obsolete_reason(static_cast<http::status>(status));
  append(head, "HTTP/1.1 ", fmt::format_int(status), " ", reason, "\r\n", fields);
  if (!keep_alive_) append(head, "Connection: close\r\n");
  if (length && !never_has_body) append(head, "Content-Length: ", fmt::format_int(*length), "\r\n");
  if (chunked_) append(head, "Transfer-Encoding: chunked\r\n");
  append(head, "\r\n");
  stream_->write(view(head));
}

void HttpConnection::write(std::string_view bytes) {
  if (!stream_ || bodiless_ || bytes.empty()) return;
  if (chunked_) stream_->write(fmt::format("{:x}\r\n", bytes.size()));
  stream_->write(bytes);
  if (chunked_) stream_->write("\r\n");
  if (!congested()) return;
  if (unsent_.account().owner != account_.owner) unsent_ = Lease(account_);
  unsent_.account_for(stream_->queued());
}

void HttpConnection::finish() {
  if (!stream_) return;
  if (chunked_) stream_->write("0\r\n\r\n");
  answered_ = true;
  proceed_.schedule();
}

void HttpConnection::abort() {
  state_ = State::closed;
  stream_.reset();
  proceed_.schedule();
}

/// Runs between events, so that the handler is never re-entered or destroyed while it is at work.
void HttpConnection::proceed() {
  if (state_ == State::closed) {
    server_.remove(this);
  } else if (std::exchange(answered_, false)) {
    handler_->on_answered();
    if (keep_alive_ && !server_.draining_) {
      await_request();
    } else {
      linger();
    }
  }
}

void HttpConnection::await_request() {
  state_ = State::idle;
  parser_.reset();
  timer_.set(limits_.client_timeout);
  watching_ = false;
  stream_->resume_reading();
  if (backlog_.size() > 0) on_data({});
}

void HttpConnection::linger() {
  state_ = State::lingering;
  stream_->finish_writing();
  stream_->resume_reading();
  timer_.set(stream_->congested() ? limits_.client_timeout : kLinger);
  if (server_.draining_ && parser_.done() && backlog_.size() == 0 && stream_->queued() == 0) abort();
}

void HttpConnection::on_drained() {
  unsent_.release();
  if (state_ == State::answering) handler_->on_drained();
  if (state_ == State::idle) await_request();
  if (state_ == State::lingering) linger();
}

void HttpConnection::on_closed(std::string_view /*error*/) {
  abort();
}

void HttpConnection::on_timeout() {
  if (!stream_) return;
  if (state_ == State::answering && !std::exchange(watching_, true)) {
    if (backlog_.size() <= limits_.max_head) stream_->resume_reading();
    timer_.set(limits_.client_timeout);
    return;
  }
  const bool sending = stream_->queued() > 0;
  const bool progressed = std::exchange(written_at_last_check_, stream_->written()) != stream_->written();
  if (state_ == State::suspended) {
    refuse({503, "the request could not be checked in time; retry"});
  } else if (state_ == State::body) {
    refuse({408, "the body is arriving too slowly; send it faster, or raise --client-timeout"});
  } else if (sending ? progressed : state_ == State::answering) {
    timer_.set(limits_.client_timeout);
  } else {
    abort();
  }
}

void HttpConnection::close_if_idle() {
  const bool between_requests = state_ == State::idle || (state_ == State::head && backlog_.size() == 0);
  if (!between_requests) return;
  if (state_ == State::head) {
    // Its request is on its way, and clients do not retry on a new connection.
    timer_.set(kFirstRequestGrace);
  } else if (stream_->queued() > 0) {
    linger();
  } else {
    // A request may have been read from the socket, and be about to arrive.
    timer_.set(Duration());
  }
}

}  // namespace callgate::net
