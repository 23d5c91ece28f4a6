#include "http.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "authorizer.h"
#include "callgate/mcp/mirror.h"
#include "callgate/mcp/outline.h"

namespace callgate::upstream {
namespace {

using gate::Body;
using gate::Failure;
using gate::Verb;

std::string_view method_of(Verb verb) {
  if (verb == Verb::post) return "POST";
  return verb == Verb::listen ? "GET" : "DELETE";
}

Body body_of(const net::HttpHead& head) {
  if (!head.has_body) return Body::json;
  const auto type = parse_media_type(head.headers.find("Content-Type").value_or("")).name;
  if (text::iequals(type, "application/json")) return Body::json;
  return text::iequals(type, "text/event-stream") ? Body::events : Body::other;
}

bool has_no_effect(const gate::Judged& judged) {
  return judged.method() == mcp::Method::initialize || judged.method() == mcp::Method::tools_list ||
         judged.request().verb == Verb::listen;
}

/// MCP wants a 404 for it, but servers that follow the SDKs' examples say 400. An error about a tool's own
/// arguments does not count.
bool says_session_is_lost(std::string_view body) {
  const std::string words = text::lower(body);
  const auto has = [&words](std::string_view phrase) { return text::contains(words, phrase); };
  return mcp::Outline::of(body).error_code() != mcp::kInvalidParams &&
         std::ranges::any_of(
             std::array{"session id", "session-id", "valid session", "unknown session", "session not found",
                        "session expired", "session has expired", "server not initialized"},
             has);
}

/// Cookies, CORS grants and the like are about the server's origin, not ours.
bool is_for_client(std::string_view name) {
  return text::iequals(name, "Retry-After") || text::iequals(name, "Allow") ||
         text::iequals(name, mcp::kVersionHeader) || text::istarts_with(name, "RateLimit") ||
         text::istarts_with(name, "X-RateLimit-");
}

}  // namespace

class HttpUpstream::Exchange final : public net::Flow,
                                     public std::enable_shared_from_this<Exchange>,
                                     net::HttpClient::Receiver,
                                     mcp::SseParser::Listener {
 public:
  Exchange(HttpUpstream& upstream, const Url& url, gate::Judged&& judged, gate::UpstreamSink& sink,
           std::string channel)
      : upstream_(upstream),
        sink_(&sink),
        repeatable_(has_no_effect(judged)),
        judged_(std::move(judged)),
        authorizer_(upstream.target_, judged_->request()),
        channel_(std::move(channel)) {
    if (&url != &upstream.target_.url) redirected_ = std::make_unique<Url>(url);
  }

  void start() {
    if (authorizer_.peek()) {
      send();
    } else {
      await_token({});
    }
  }

  void pause() override { flow_.pause(); }
  void resume() override { flow_.resume(); }
  void cancel() override {
    sink_ = nullptr;
    flow_.reset();
  }

 private:
  struct Refusal {
    gate::ReplyHead head;
    mcp::Id request;
    std::string body;
  };

  [[nodiscard]] const Url& url() const { return redirected_ ? *redirected_ : upstream_.target_.url; }

  [[nodiscard]] bool stops_challenges() const {
    return upstream_.target_.stops_challenges || !authorizer_.token().empty();
  }

  /// With `instead`, the request is not sent again, and fails with that if there is a token.
  [[gnu::cold]] void await_token(std::optional<Failure> instead) {
    authorizer_.await(upstream_.loop_.mailbox(), [weak = weak_from_this(), instead = std::move(instead)](
                                                     const std::string* token, const Failure* failure) {
      const auto self = weak.lock();
      if (!self || self->sink_ == nullptr) return;
      if (failure != nullptr) {
        Failure told = *failure;
        told.sent = instead.has_value();
        if (told.status == 200 && !self->judged_->id()) told.status = 403;
        self->fail(told);
      } else if (instead) {
        self->fail(*instead);
      } else {
        self->authorizer_.take(*token);
        self->send();
      }
    });
  }

  void send() {
    if (!judged_) return;
    const gate::Request& request = judged_->request();
    static const Headers kNone;
    const Headers& per_caller = request.credentials ? request.credentials->headers : kNone;
    head_.clear();
    append(head_, method_of(request.verb), " ", url().target, " HTTP/1.1\r\n", upstream_.own_fields_);
    if (const auto token = authorizer_.token(); !token.empty())
      append(head_, "Authorization: Bearer ", token, "\r\n");
    for (const auto [name, value] : per_caller) append_field(head_, name, value);
    for (const auto [name, value] : request.headers) {
      if (!upstream_.target_.headers.find(name) && !per_caller.find(name)) append_field(head_, name, value);
    }
    if (request.session) append_field(head_, mcp::kSessionHeader, *request.session);
    add_cookies(request);
    if (request.verb == Verb::post)
      append(head_, "Content-Length: ", fmt::format_int(request.body.size()), "\r\n");
    append(head_, "\r\n");
    flow_ = upstream_.client_.send(view(head_), request.body, *this);
  }

  /// Empty without a session. Callers may have URLs of their own, whose servers could give equal ids.
  [[nodiscard]] std::string cookie_key(std::string_view session) const {
    if (!channel_.empty() || session.empty()) return channel_;
    const auto& credentials = judged_->request().credentials;
    return fmt::format("{} {}", session, credentials && credentials->url ? credentials->url->target : "");
  }

  void add_cookies(const gate::Request& request) {
    SessionCookies& cookies = *upstream_.target_.cookies;
    if (cookies.empty()) return;
    const std::string key = cookie_key(request.session.value_or(""));
    if (const std::string header = cookies.header_for(key); !header.empty())
      append_field(head_, "Cookie", header);
    if (request.verb == Verb::end_session) cookies.forget(key);
  }

  void note_cookies(const Headers& headers) {
    if (!headers.find("Set-Cookie") || judged_->request().verb == Verb::end_session) return;
    const std::string key = cookie_key(
        judged_->request().session.value_or(std::string(headers.find(mcp::kSessionHeader).value_or(""))));
    if (!key.empty()) upstream_.target_.cookies->note(key, headers);
  }

  /// Whether the challenge ends here.
  bool meet_challenge(const net::HttpHead& head) {
    const bool has_another = head.status == 401 && authorizer_.note_refusal();
    if (!has_another && !stops_challenges()) return false;
    Failure failure =
        authorizer_.explain(head.status, head.headers.find("WWW-Authenticate").value_or(""), has_another);
    flow_.reset();
    if (has_another && std::exchange(repeatable_, false)) {
      await_token({});
    } else if (has_another && upstream_.target_.tokens) {
      // The caller may have to connect again, and should hear that now.
      await_token(std::move(failure));
    } else {
      fail(failure);
    }
    return true;
  }

  void on_response(net::HttpHead& head) override {
    const auto self = shared_from_this();
    if (head.status >= 300 && head.status < 400) {
      follow(head);
      return;
    }
    const bool challenges =
        head.status == 401 || (head.status == 403 && head.headers.find("WWW-Authenticate"));
    if (challenges && meet_challenge(head)) return;
    if (head.has_body &&
        !text::iequals(head.headers.find("Content-Encoding").value_or("identity"), "identity")) {
      fail({.message = "the server compressed its answer though asked not to; turn its compression off"});
      return;
    }
    note_cookies(head.headers);
    const bool may_have_lost_session = (head.status == 400 || head.status == 404) &&
                                       judged_->request().session && judged_->request().verb == Verb::post;
    const mcp::Id id = may_have_lost_session ? judged_->id() : mcp::Id();
    // The request can no longer be redirected, and a stream may last for days.
    judged_.reset();
    clear(head_, 0);
    gate::ReplyHead reply{.status = head.status,
                          .body = body_of(head),
                          .length = head.length,
                          .may_end_at_close = !head.length && !head.keep_alive};
    for (const auto [name, value] : head.headers) {
      if (text::iequals(name, mcp::kSessionHeader)) reply.session = value;
      const bool challenge = text::iequals(name, "WWW-Authenticate");
      if (challenge ? !stops_challenges() : is_for_client(name)) reply.headers.add(name, value);
    }
    if (reply.body == Body::events) {
      events_.emplace();
      reply.length.reset();
    } else if (may_have_lost_session) {
      refusal_ = std::make_unique<Refusal>(Refusal{std::move(reply), id});
      return;
    }
    sink_->on_head(std::move(reply));
  }

  /// Gives the head of a 400 or 404 once its body shows whether the session is lost. Clients open a new one
  /// on a 404.
  void read_refusal(std::string_view piece, bool last) {
    refusal_->body += piece;
    if (!last && refusal_->body.size() < 4 * kKiB) return;
    const auto refusal = std::move(refusal_);
    gate::ReplyHead& head = refusal->head;
    if (says_session_is_lost(refusal->body)) head.status = 404;
    // An error under the request's own id may be a tool's, which has run.
    head.was_turned_away =
        head.status == 404 && !(refusal->request && mcp::Outline::of(refusal->body).has_id(refusal->request));
    sink_->on_head(std::move(head));
    if (sink_ != nullptr) on_body(refusal->body, last);
  }

  void follow(const net::HttpHead& head) {
    const auto location = head.headers.find("Location");
    auto next = location ? url().resolve(*location) : std::nullopt;
    const bool keeps_request = head.status == 307 || head.status == 308;
    if (!keeps_request || !next || !next->same_origin(url()) || ++redirects_ > kMaxRedirects) {
      fail({.message = fmt::format("the server answered with a redirect ({}) that cannot be followed safely; "
                                   "give --upstream the final URL",
                                   head.status)});
      return;
    }
    // The query may be a credential, and servers that add a slash often drop it.
    if (next->path() == next->target) next->target += url().target.substr(url().path().size());
    redirected_ = std::make_unique<Url>(std::move(*next));
    // A short body is read to its end first, which keeps the connection.
    awaiting_redirect_ = !head.has_body || head.length.value_or(SIZE_MAX) <= 4 * kKiB;
    if (!awaiting_redirect_) send();
  }

  void on_body(std::string_view piece, bool last) override {
    const auto self = shared_from_this();
    if (awaiting_redirect_) {
      awaiting_redirect_ = !last;
      if (last) send();
      return;
    }
    if (refusal_) {
      read_refusal(piece, last);
      return;
    }
    if (events_) {
      if (!events_->feed(piece, *this)) {
        fail({.message =
                  fmt::format("an event's id or name is longer than {} bytes", mcp::SseParser::kMaxField)});
      }
    } else if (last) {
      sink_->on_message(piece, {});
    } else {
      sink_->on_piece(piece);
    }
    if (last && sink_ != nullptr) std::exchange(sink_, nullptr)->on_end();
  }

  void on_error(std::string_view error, bool sent) override {
    const auto self = shared_from_this();
    const auto where = url().origin();
    fail({.message = sent ? fmt::format("no complete answer from {}: {}; the call may or may not have run",
                                        where, error)
                          : fmt::format("cannot reach {}: {}; nothing was sent", where, error),
          .sent = sent || redirects_ > 0,
          .interrupted = true});
  }

  void on_event_data(std::string_view piece) override {
    if (sink_ != nullptr) sink_->on_piece(piece);
  }
  void on_event(std::string_view rest, const mcp::EventFields& fields) override {
    if (sink_ != nullptr) sink_->on_message(rest, fields);
  }
  void on_comment(std::string_view comment) override {
    if (sink_ != nullptr) sink_->on_comment(comment);
  }

  [[gnu::cold]] void fail(const Failure& failure) {
    flow_.reset();
    if (sink_ != nullptr) std::exchange(sink_, nullptr)->on_failure(failure);
  }

  HttpUpstream& upstream_;
  gate::UpstreamSink* sink_;
  /// It may be sent again with a new token.
  bool repeatable_;
  std::optional<gate::Judged> judged_;
  Authorizer authorizer_;
  std::string channel_;
  std::unique_ptr<Refusal> refusal_;
  Buffer head_;
  net::FlowPtr flow_;
  std::optional<mcp::SseParser> events_;
  std::unique_ptr<Url> redirected_;
  int redirects_ = 0;
  bool awaiting_redirect_ = false;
};

HttpUpstream::HttpUpstream(net::Loop& loop, Target target)
    : loop_(loop), target_(std::move(target)), client_(loop, target_.destination) {
  if (!target_.headers.find("Host")) append_field(own_fields_, "Host", target_.url.authority());
  append_field(own_fields_, "Accept-Encoding", "identity");
  for (const auto [name, value] : target_.headers) append_field(own_fields_, name, value);
}

net::FlowPtr HttpUpstream::send(gate::Judged&& judged, gate::UpstreamSink& sink) {
  const auto credentials = judged.request().credentials;
  return send_to(credentials && credentials->url ? *credentials->url : target_.url, std::move(judged), sink);
}

net::FlowPtr HttpUpstream::send_to(const Url& url, gate::Judged&& judged, gate::UpstreamSink& sink,
                                   std::string channel) {
  auto exchange = std::make_shared<Exchange>(*this, url, std::move(judged), sink, std::move(channel));
  exchange->start();
  return net::FlowPtr(std::move(exchange));
}

}  // namespace callgate::upstream
