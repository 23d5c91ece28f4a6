
#include <ranges>

#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/os/log.h"
#include "multiplexer.h"

namespace callgate::upstream {
namespace {

using mcp::Method;

/// The HTTP status that 2026-07-28 gives an error.
int status_of(const mcp::Outline& response, Method method, bool lacks_meta) {
  // It tells a client that the server is an older one, where a 404 would pass for a newer one's answer.
  if (method == Method::discover && response.has_error) return 400;
  const int code = response.error_code().value_or(0);
  if (code == mcp::kMethodNotFound) return 404;
  const bool is_malformed =
      code == mcp::kParseError || code == mcp::kInvalidRequest || (code == mcp::kInvalidParams && lacks_meta);
  return is_malformed || mcp::is_modern_error(code) ? 400 : 200;
}

/// The number in `"id":NUMBER}` at the end of an object. Anything else there is no number.
std::string_view last_id_in(std::string_view object) {
  const auto quote = object.rfind('"');
  const auto value = text::trim(object.substr(quote + 1, object.size() - quote - 2));
  const auto before = object.substr(0, quote + 1);
  return before.ends_with(R"("id")") && !before.ends_with(R"(\"id")") && value.starts_with(':')
             ? text::trim(value.substr(1))
             : std::string_view();
}

}  // namespace

void Multiplexer::on_message(mcp::MessageBuffer message) {
  const auto self = shared_from_this();
  if (const mcp::Outline* outline = message.dropped()) {
    discard_unreadable(*outline, message.why_dropped("--max-message"));
    return;
  }
  if (route_large_result(message.text())) return;
  const auto text = text::without_byte_order_mark(text::trim(message.text()));
  const bool is_json = reader_.well_formed(text);
  reader_.shrink();
  if (is_json && text.starts_with("[{")) {
    for (const auto each : json::element_spans(text)) route(each);
  } else if (is_json) {
    route(text);
  } else if (const auto outline = mcp::Outline::of(text);
             text.starts_with("{\"") && outline.id() && (outline.is_response() || outline.request_id())) {
    discard_unreadable(outline, "the server's message is not valid JSON in UTF-8; fix the server");
  } else if (!text.empty()) {
    skip(text);
  }
}

/// A large result is passed on unread, as it would be from a server at a URL, if its id is at either end.
bool Multiplexer::route_large_result(std::string_view message) {
  constexpr std::size_t kLarge = 256 * kKiB;
  constexpr std::size_t kEnds = 4 * kKiB;
  const auto text = text::trim(message);
  if (text.size() < kLarge || !text.starts_with('{') || !text.ends_with('}') || !channel_) return false;
  const auto start = text.substr(0, kEnds);
  if (!mcp::Outline::of(start).has_content) return false;
  auto id = json::find_span(start, {"id"});
  if (id.empty()) id = last_id_in(text);
  const auto exchange = find(id);
  if (!exchange || exchange->method != Method::tools_call) return false;
  forget(*exchange);
  has_answered_ = true;
  exchange->answer_around_id({text.begin(), id.begin()}, {id.end(), text.end()});
  return true;
}

void Multiplexer::skip(std::string_view text) {
  constexpr std::size_t kLoggedASecond = 100;
  if (loop_.now() - skipping_since_ >= std::chrono::seconds(1)) {
    skipping_since_ = loop_.now();
    skipped_ = 0;
  }
  if (++skipped_ > kLoggedASecond) return;
  log::info("skipped what {} sent, which is no message: {}{}", channel_->label(), text::quote(text),
            skipped_ == kLoggedASecond ? "; the rest of this second's are not logged" : "");
}

void Multiplexer::discard_unreadable(const mcp::Outline& outline, const std::string& why) {
  log::warn("dropped a message from {}: {}", channel_->label(), why);
  if (const auto question = outline.request_id()) {
    send_own(gate::OwnMessages::error_reply(question, {502, mcp::kInternalError, why}));
  } else if (const auto exchange = find(outline.id().key())) {
    forget(*exchange);
    exchange->fail({.message = why});
  }
}

void Multiplexer::route(std::string_view message) {
  if (!channel_) return;
  const auto outline = mcp::Outline::of(message);
  if (outline.is_response() && outline.id()) {
    route_response(message, outline);
  } else if (const auto question = outline.request_id()) {
    route_question(message, question);
  } else if (!outline.method().empty() && !outline.is_response()) {
    route_notification(message, outline);
  } else {
    skip(message);
  }
}

Multiplexer::ExchangePtr Multiplexer::find(std::string_view number) const {
  const auto found = pending_.find(text::parse_unsigned(number).value_or(0));
  return found != pending_.end() ? found->second : nullptr;
}

void Multiplexer::route_response(std::string_view message, const mcp::Outline& outline) {
  const auto exchange = find(outline.id().key());
  if (!exchange) return;
  forget(*exchange);
  has_answered_ = true;
  const std::string id(exchange->id.text());
  std::vector<json::Edit> edits;
  for (const json::Span& member : json::member_spans(message)) {
    if (member.key == "id") edits.push_back({member.value, id});
  }
  if (exchange->method == Method::subscriptions_listen)
    edits.push_back({json::find_span(message, {"result", "_meta", mcp::kSubscriptionKey}), id});
  if (exchange->method == Method::tools_list && exchange->stateless) param_headers_.learn(message);
  if (exchange->method == Method::initialize) initialized_ = initialized_ || outline.has_result;
  if (!initialized_) exchange->session.clear();
  exchange->answer(exchange->stateless ? status_of(outline, exchange->method, exchange->lacks_meta) : 200,
                   json::splice(message, std::move(edits)));
  if (use_ == Use::session && !initialized_)
    close({404, "the server refused the session; send a new initialize request"});
}

void Multiplexer::route_question(std::string_view message, const mcp::Id& id) {
  if (use_ == Use::shared || questions_.size() == kMostPending) {
    send_own(gate::OwnMessages::error_reply(
        id, {200, mcp::kMethodNotFound, "no client can take a request from the server"}));
    return;
  }
  questions_.insert(id.key());
  route_unaddressed(message, true);
}

void Multiplexer::route_notification(std::string_view message, const mcp::Outline& outline) {
  const std::string method = outline.method();
  const auto subscription = json::find_span(message, {"params", "_meta", mcp::kSubscriptionKey});
  const mcp::Id cancelled = outline.cancelled_id();
  if (const auto ended = find(cancelled.key()); ended && ended->method == Method::subscriptions_listen) {
    // That is how a server on stdio ends a subscription. Here it is done with the result.
    forget(*ended);
    ended->answer(200, mcp::subscription_closed(ended->id));
  } else if (method == "notifications/cancelled") {
    if (questions_.erase(cancelled.key()) > 0) route_unaddressed(message, true);
  } else if (!subscription.empty()) {
    if (const auto exchange = find(mcp::Id::from_text(subscription).key())) {
      notify(exchange, json::splice(message, {{subscription, std::string(exchange->id.text())}}));
    }
  } else if (method == "notifications/progress") {
    route_progress(message);
  } else {
    route_unaddressed(message, method == "notifications/message");
  }
}

void Multiplexer::route_progress(std::string_view message) {
  const auto span = json::find_span(message, {"params", "progressToken"});
  const std::string token = json::unquote(span);
  const auto colon = token.find(':');
  if (colon == std::string::npos || !mcp::Id::from_text(token.substr(colon + 1))) return;
  const std::string restored = json::splice(message, {{span, token.substr(colon + 1)}});
  const auto exchange = find(token.substr(0, colon));
  if (exchange && exchange->sink != nullptr && exchange->takes_stream) {
    notify(exchange, restored);
  } else if (listener_) {
    notify(listener_, restored);
  }
}

/// The channel does not say which request a message is about. Where clients share it, a guess could show one
/// client another's, so there it goes only to a request that is alone.
Multiplexer::ExchangePtr Multiplexer::latest_call() const {
  ExchangePtr latest;
  if (use_ == Use::shared && loop_.now() < uncertain_until_) return nullptr;
  for (const auto& [number, each] : std::ranges::reverse_view(pending_)) {
    if (each->sink == nullptr || each->method == Method::subscriptions_listen) continue;
    if (use_ != Use::shared && each->takes_stream) return each;
    if (use_ == Use::shared && std::exchange(latest, each)) return nullptr;
  }
  return latest && latest->takes_stream ? latest : nullptr;
}

void Multiplexer::route_unaddressed(std::string_view message, bool is_of_a_call) {
  const ExchangePtr call = is_of_a_call || (!listener_ && use_ != Use::shared) ? latest_call() : nullptr;
  if (call || listener_) {
    notify(call ? call : ExchangePtr(listener_), message);
  } else if (use_ != Use::shared) {
    undelivered_size_ += undelivered_.emplace_back(message).size();
    for (; undelivered_size_ > kMostUndelivered; undelivered_.pop_front())
      undelivered_size_ -= undelivered_.front().size();
  }
}

void Multiplexer::flush_undelivered(const ExchangePtr& exchange) {
  undelivered_size_ = 0;
  for (const std::string& message : std::exchange(undelivered_, {})) exchange->notify(message);
}

void Multiplexer::notify(const ExchangePtr& exchange, std::string_view message) {
  if (use_ == Use::shared && exchange->paused) exchange->unread += message.size();
  if (exchange->unread > kMostUnread) {
    exchange->fail({503, "the client is not reading its stream, so the request was cancelled"});
    on_left(*exchange);
  } else {
    exchange->notify(message);
  }
}

}  // namespace callgate::upstream
