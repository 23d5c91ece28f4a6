#include "conversation.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/approval/question.h"
#include "callgate/gate/http_rules.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/mirror.h"
#include "callgate/os/log.h"

namespace callgate::frontend {
namespace {

using mcp::Method;

/// How long a client's message waits behind one of callgate's own making, or behind `initialized`.
constexpr std::chrono::seconds kLongestWait{10};
constexpr int kMostListPages = 1000;
constexpr std::string_view kInitialized = "notifications/initialized";

/// The keys of a request's `_meta` that say who is asking, and not what.
std::string protocol_meta(std::string_view request) {
  std::string kept;
  for (const json::Span& member : json::member_spans(json::find_span(request, {"params", "_meta"}))) {
    if (member.key == mcp::kVersionKey || member.key == mcp::kCapabilitiesKey ||
        member.key == mcp::kClientInfoKey) {
      kept += fmt::format("{}{}:{}", kept.empty() ? "" : ",", member.key_text, member.value);
    }
  }
  return kept;
}

}  // namespace

Conversation::Conversation(gate::Gate& gate, gate::Service& service, identity::CallerPtr caller,
                           std::string address, Channel& channel)
    : gate_(gate),
      service_(service),
      caller_(std::move(caller)),
      address_(std::move(address)),
      channel_(channel),
      pump_(gate.loop(), [this] { pump(); }) {
  gate_.watch_list(*this);
}

Conversation::~Conversation() {
  exchanges_.clear();
  if (!session_.empty()) service_.submit_unattended(address({.verb = gate::Verb::end_session}, true));
}

void Conversation::receive(gate::Request request) {
  const bool urgent = is_urgent(request.body);
  bytes_waiting_ += urgent ? 0 : request.body.size();
  (urgent ? urgent_ : waiting_).push_back(std::move(request));
  pump_.schedule();
}

/// A response or a cancellation may be what the messages before it are waiting for.
bool Conversation::is_urgent(std::string_view body) const {
  if (waiting_.empty() && blockers_ == 0 && in_flight_ < kMostInFlight &&
      bytes_in_flight_ <= kMostBytesInFlight)
    return false;
  const auto outline = mcp::Outline::of(body);
  const mcp::Id cancelled = outline.cancelled_id();
  return outline.is_response() || (cancelled && std::ranges::any_of(exchanges_, [&](const Exchange& each) {
                                     return each.id == cancelled && !each.done;
                                   }));
}

bool Conversation::full() const {
  return waiting_.size() >= kMostInFlight || bytes_waiting_ > kMostBytesInFlight;
}

void Conversation::refuse(const mcp::Outline& message, const mcp::Error& error) {
  refuse(message.request_id(), error);
  if (!message.is_response() || !message.method().empty() || !message.id()) return;
  urgent_.push_back(
      {.body = mcp::error_reply(message.id(), {error.status, mcp::kInternalError,
                                               "the client's answer was refused: " + error.message}),
       .headers = headers_});
  pump_.schedule();
}

void Conversation::refuse(const mcp::Id& id, const mcp::Error& error) {
  log::info("refused a message from {} at {} ({}): {}", caller_->name, address_, error.code, error.message);
  say(mcp::error_reply(id, error));
}

void Conversation::on_drained() {
  for (const Exchange& exchange : exchanges_) exchange.resume_flow();
}

bool Conversation::quiet() const {
  return waiting_.empty() && urgent_.empty() && own_.empty() &&
         std::ranges::all_of(exchanges_, [](const Exchange& each) {
           return each.done || each.listens || each.method == Method::subscriptions_listen;
         });
}

void Conversation::pump() {
  exchanges_.remove_if([](const Exchange& exchange) { return exchange.finished(); });
  if (std::exchange(wants_stream_, false)) {
    Exchange& stream = exchanges_.emplace_back(*this);
    stream.listens = true;
    stream.start(address({.verb = gate::Verb::listen}, true));
  }
  for (gate::Request& request : std::exchange(urgent_, {})) {
    const mcp::Message message = mcp::read_message(reader_, request.body);
    take(std::move(request), message);
  }
  while (blockers_ == 0 && (!own_.empty() || !waiting_.empty())) {
    if (!own_.empty()) {
      std::string body = std::move(own_.front());
      own_.pop_front();
      send_own(std::move(body));
      continue;
    }
    if (in_flight_ >= kMostInFlight || bytes_in_flight_ > kMostBytesInFlight) break;
    const mcp::Message message = mcp::read_message(reader_, waiting_.front().body);
    headers_ = mcp::without_mirror(waiting_.front().headers);
    if (prepare_for(message, waiting_.front().body)) continue;
    gate::Request request = std::move(waiting_.front());
    waiting_.pop_front();
    bytes_waiting_ -= request.body.size();
    tried_renewal_ = false;
    take(std::move(request), message);
  }
  reader_.shrink();
  channel_.on_progress();
}

void Conversation::take(gate::Request request, const mcp::Message& message) {
  if (message.error) {
    const auto outline = mcp::Outline::of(request.body);
    if (outline.is_response()) {
      refuse(outline, *message.error);
    } else {
      refuse(message.id, *message.error);
    }
  } else if (!message.is(Method::cancelled) || cancel(request)) {
    send(std::move(request), message, false);
  }
}

/// Whether callgate has something of its own to ask first.
bool Conversation::prepare_for(const mcp::Message& message, std::string_view body) {
  if (message.error || message.kind != mcp::Kind::request || message.is(Method::initialize)) return false;
  if (!mcp::is_stateless_revision(message.version)) {
    if (!needs_session_ || std::exchange(tried_renewal_, true)) return false;
    own_.push_back(json::splice(
        hello_, {{json::find_span(hello_, {"id"}), fmt::format(R"("callgate-{}")", ++own_ids_)}}));
    return true;
  }
  if (!message.is(Method::tools_call) || !gate_.upstream().reads_mirror() ||
      std::exchange(knows_tools_, true))
    return false;
  list_meta_ = protocol_meta(body);
  list_pages_ = 0;
  ask_for_tools({});
  return true;
}

void Conversation::ask_for_tools(std::string_view cursor) {
  own_.push_back(fmt::format(
      R"({{"jsonrpc":"2.0","id":"callgate-{}","method":"tools/list","params":{{{}"_meta":{{{}}}}}}})",
      ++own_ids_, cursor.empty() ? "" : fmt::format(R"("cursor":{},)", cursor), list_meta_));
}

/// Whether the notification goes on. Without a session it is the closing of the stream that cancels.
bool Conversation::cancel(const gate::Request& request) {
  const auto id = mcp::Id::from_text(json::find_span(request.body, {"params", "requestId"}));
  const auto meant = std::ranges::find_if(
      exchanges_, [&id](const Exchange& each) { return id && each.id == id && !each.done && !each.own; });
  if (meant == exchanges_.end()) return !version_.empty();
  meant->finish();
  return !meant->stateless;
}

void Conversation::send_own(std::string body) {
  const mcp::Message message = mcp::read_message(reader_, body);
  if (!message.error) send({.body = std::move(body)}, message, true);
}

void Conversation::send(gate::Request request, const mcp::Message& message, bool own) {
  const bool stateless = mcp::is_stateless_revision(message.version);
  const bool opens = message.is(Method::initialize) && !stateless && message.kind == mcp::Kind::request;
  if (opens && !own) hello_ = request.body;
  if (opens) can_elicit_ = approval::can_be_asked(message.params["capabilities"]);
  // A session that is replaced would otherwise stay open for nobody.
  if (opens && !session_.empty()) {
    service_.submit_unattended(address({.verb = gate::Verb::end_session}, true));
    session_.clear();
  }
  request = address(std::move(request), !opens && message.version.empty());
  if (!message.version.empty() && !stateless && !opens && !session_.empty()) request.session = session_;
  if (const auto error = mcp::add_mirror(request.headers, message)) {
    refuse(message.id, *error);
    return;
  }
  if (stateless && message.is(Method::tools_call)) param_headers_.add_to(request.headers, message.params);

  Exchange& exchange = exchanges_.emplace_back(*this);
  if (message.kind == mcp::Kind::request) exchange.id = message.id;
  exchange.method = message.info->method;
  exchange.size = request.body.size();
  exchange.claims = std::move(request.claims);
  exchange.stateless = stateless;
  exchange.own = own;
  exchange.blocks = own || opens || message.method == kInitialized;
  if (exchange.blocks && !opens) exchange.deadline.set(kLongestWait);
  ++in_flight_;
  bytes_in_flight_ += exchange.size;
  blockers_ += exchange.blocks ? 1 : 0;
  exchange.start(std::move(request));
}

gate::Request Conversation::address(gate::Request request, bool in_session) const {
  request.caller = caller_;
  request.address = address_;
  request.has_mirror = false;
  request.can_elicit = can_elicit_;
  request.headers = gate::media_headers(request.verb);
  if (!headers_.find("User-Agent")) request.headers.add("User-Agent", "callgate");
  for (const auto [name, value] : headers_) {
    if (!text::iequals(name, mcp::kVersionHeader) && !request.headers.find(name))
      request.headers.add(name, value);
  }
  if (in_session && !version_.empty()) request.headers.add(mcp::kVersionHeader, version_);
  if (in_session && !session_.empty()) request.session = session_;
  return request;
}

void Conversation::on_answer(const Exchange& exchange, std::string_view response,
                             const mcp::Outline& outline) {
  if (exchange.method == Method::initialize && outline.has_result && !exchange.stateless) {
    version_ = json::unquote(json::find_span(response, {"result", "protocolVersion"}));
    if (mcp::is_stateless_revision(version_)) version_.clear();
    needs_session_ = false;
    if (exchange.own) own_.push_back(fmt::format(R"({{"jsonrpc":"2.0","method":"{}"}})", kInitialized));
  } else if (exchange.method == Method::tools_list && exchange.stateless) {
    param_headers_.learn(response);
    const auto cursor = json::find_span(response, {"result", "nextCursor"});
    if (exchange.own && cursor.size() > 2 && cursor.starts_with('"') && ++list_pages_ < kMostListPages)
      ask_for_tools(cursor);
  } else if (outline.error_code() == mcp::kHeaderMismatch) {
    knows_tools_ = false;
  }
  if (!exchange.own) say(response);
}

void Conversation::on_finished(const Exchange& exchange) {
  pump_.schedule();
  if (exchange.listens) return;
  --in_flight_;
  bytes_in_flight_ -= exchange.size;
  blockers_ -= exchange.blocks ? 1 : 0;
  if (!exchange.blocks || exchange.id) return;
  // That was `initialized`, after which a client opens its stream.
  for (Exchange& older : exchanges_) {
    if (older.listens) older.finish();
  }
  wants_stream_ = !hello_.empty();
}

void Conversation::lose_session(const std::string& session) {
  if (session.empty() || session != session_) return;
  log::warn("the server has ended the session of {} at {}", caller_->name, address_);
  session_.clear();
  needs_session_ = true;
  channel_.on_session_lost();
}

/// The gate says so itself on a stream, but a server need not offer one.
void Conversation::on_new_list() {
  knows_tools_ = false;
  const auto is_open_stream = [](const Exchange& each) { return each.listens && each.streaming(); };
  if (!version_.empty() && std::ranges::none_of(exchanges_, is_open_stream)) say(mcp::tools_changed({}));
}

}  // namespace callgate::frontend
