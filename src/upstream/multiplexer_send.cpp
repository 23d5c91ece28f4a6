#include <fmt/format.h>

#include <algorithm>

#include "callgate/gate/error_texts.h"
#include "callgate/gate/http_rules.h"
#include "callgate/json/spans.h"
#include "multiplexer.h"

namespace callgate::upstream {

using mcp::Method;

Multiplexer::Multiplexer(net::Loop& loop, Use use, std::string session, net::Task on_closed)
    : loop_(loop),
      use_(use),
      session_(std::move(session)),
      on_closed_(std::move(on_closed)),
      last_used_(loop.now()),
      keep_alive_(loop, [this] { shared_from_this()->keep_alive(); }),
      pressure_(loop, [this] { apply_pressure(); }) {}

Multiplexer::~Multiplexer() {
  if (channel_) channel_->cancel();
}

net::FlowPtr Multiplexer::send(gate::Judged&& judged, gate::UpstreamSink& sink) {
  was_used_ |= judged.id() && judged.method() != mcp::Method::initialize;
  const auto self = shared_from_this();
  const auto exchange = std::make_shared<Exchange>(self, sink);
  exchange->id = judged.id();
  exchange->method = judged.method();
  exchange->stateless = judged.stateless();
  const mcp::Kind kind = judged.kind();
  const gate::Request& request = judged.request();
  last_used_ = loop_.now();
  if (!channel_) {
    exchange->fail({502, "the server has exited; nothing was sent", false});
  } else if (request.verb == gate::Verb::listen) {
    listen(exchange);
  } else if (kind == mcp::Kind::request) {
    send_request(std::move(judged), exchange);
  } else if (exchange->method == Method::cancelled) {
    send_cancellation(std::move(judged), exchange);
  } else if (kind == mcp::Kind::response &&
             questions_.erase(mcp::Id::from_text(json::find_span(request.body, {"id"})).key()) == 0) {
    exchange->answer(202, "");
  } else {
    send_notice(std::move(judged), exchange);
  }
  return net::FlowPtr(exchange);
}

void Multiplexer::listen(const ExchangePtr& exchange) {
  if (const auto older = std::exchange(listener_, exchange)) older->end();
  pressure_.schedule();
  exchange->begin_stream();
  flush_undelivered(exchange);
  if (!keep_alive_.is_set()) keep_alive_.set(kKeepAlive);
}

void Multiplexer::send_request(gate::Judged judged, const ExchangePtr& exchange) {
  const gate::Request& request = judged.request();
  if (pending_.size() == kMostPending)
    std::erase_if(pending_, [](const auto& entry) { return entry.second->sink == nullptr; });
  if (pending_.size() == kMostPending) {
    exchange->fail(
        {503, fmt::format("the server has {} requests in flight; retry later", kMostPending), false});
    return;
  }
  if (exchange->method == Method::tools_call && exchange->stateless && request.has_mirror &&
      !param_headers_.empty()) {
    const auto error = param_headers_.check(request.headers, reader_.read(request.body).root["params"]);
    reader_.shrink();
    if (error) {
      exchange->fail(
          {.status = error->status, .message = error->message, .sent = false, .code = error->code});
      return;
    }
  }
  const auto meta = json::find_span(request.body, {"params", "_meta"});

  exchange->number = next_number_++;
  exchange->takes_stream = gate::accepts_stream(request.headers);
  exchange->lacks_meta =
      exchange->stateless && !json::find_span(meta, {mcp::kCapabilitiesKey}).starts_with('{');
  if (exchange->method == Method::initialize) exchange->session = session_;
  judged.renumber(exchange->number);
  pending_.emplace(exchange->number, exchange);
  if (exchange->method == Method::subscriptions_listen && !keep_alive_.is_set()) keep_alive_.set(kKeepAlive);
  if (exchange->takes_stream && !exchange->stateless && initialized_) flush_undelivered(exchange);
  if (!channel_) return;
  channel_->send(std::move(judged), [this, exchange](const gate::Failure* failure) {
    if (failure == nullptr) return;
    const auto self = shared_from_this();
    forget(*exchange);
    exchange->fail(*failure);
    if (use_ == Use::session && (!initialized_ || failure->status == 404)) close({404, gate::kSessionEnded});
  });
}

/// The client is answered once the channel has it, so that its next message cannot overtake it.
void Multiplexer::send_notice(gate::Judged judged, const ExchangePtr& exchange) {
  notices_.insert(exchange);
  channel_->send(std::move(judged), [this, exchange](const gate::Failure* failure) {
    const auto self = shared_from_this();
    notices_.erase(exchange);
    if (failure != nullptr) exchange->fail(*failure);
    exchange->answer(202, "");
  });
}

void Multiplexer::send_cancellation(gate::Judged judged, const ExchangePtr& exchange) {
  const auto id = mcp::Id::from_text(json::find_span(judged.request().body, {"params", "requestId"}));
  ExchangePtr meant;
  for (const auto& [number, each] : pending_) {
    // Without a session an id is nobody's in particular. Of equal ones, one that was given up is meant first.
    if (each->id == id && !each->stateless && (!meant || (meant->sink != nullptr && each->sink == nullptr)))
      meant = each;
  }
  if (!meant) {
    exchange->answer(202, "");
    return;
  }
  judged.renumber(meant->number);
  forget(*meant);
  send_notice(std::move(judged), exchange);
  meant->begin_stream();
  meant->end();
}

void Multiplexer::send_own(gate::Judged message) {
  if (channel_) channel_->send(std::move(message), [](const gate::Failure* /*nobody waits for it*/) {});
}

/// In a session a request goes on without its stream, and may yet be cancelled by its id.
void Multiplexer::on_left(Exchange& exchange) {
  last_used_ = loop_.now();
  pressure_.schedule();
  if (listener_.get() == &exchange) listener_.reset();
  if (!pending_.contains(exchange.number)) return;
  if (exchange.stateless) {
    uncertain_until_ = loop_.now() + std::chrono::minutes(1);
    send_own(gate::OwnMessages::cancellation(
        mcp::Id::from_integer(static_cast<std::int64_t>(exchange.number)), "the client left"));
    forget(exchange);
  } else if (use_ == Use::session && !initialized_) {
    close({404, "the session was never opened; send a new initialize request"});
  }
}

void Multiplexer::forget(const Exchange& exchange) {
  last_used_ = loop_.now();
  if (exchange.paused) pressure_.schedule();
  const std::uint64_t number = exchange.number;
  pending_.erase(number);
}

void Multiplexer::apply_pressure() {
  if (!channel_ || use_ == Use::shared) return;
  const auto is_slow = [](const ExchangePtr& exchange) {
    return exchange && exchange->sink != nullptr && exchange->paused;
  };
  if (is_slow(listener_) ||
      std::ranges::any_of(pending_, [&](const auto& entry) { return is_slow(entry.second); })) {
    channel_->pause();
  } else {
    channel_->resume();
  }
}

/// Clients and proxies give up on a stream that stays silent.
void Multiplexer::keep_alive() {
  std::vector<ExchangePtr> endless{listener_};
  for (const auto& [number, exchange] : pending_) {
    if (exchange->method == Method::subscriptions_listen) endless.push_back(exchange);
  }
  for (const ExchangePtr& exchange : endless) {
    if (!exchange || exchange->sink == nullptr) continue;
    keep_alive_.set(kKeepAlive);
    if (exchange->streaming && !exchange->paused) exchange->sink->on_comment("keep-alive");
  }
}

std::optional<net::Clock::time_point> Multiplexer::idle_since() const {
  const bool awaited =
      std::ranges::any_of(pending_, [](const auto& entry) { return entry.second->sink != nullptr; });
  return awaited || listener_ ? std::nullopt : std::optional(last_used_);
}

void Multiplexer::close(const gate::Failure& failure) {
  if (!channel_) return;
  const auto self = shared_from_this();
  // It may be the channel that is calling, so it is let go only after this turn.
  channel_->cancel();
  loop_.post([channel = std::exchange(channel_, nullptr)] {});
  on_closed_();
  for (const auto& [number, exchange] : std::exchange(pending_, {})) exchange->fail(failure);
  for (const auto& exchange : std::exchange(notices_, {})) exchange->fail(failure);
  if (const auto listener = std::exchange(listener_, nullptr)) listener->end();
}

}  // namespace callgate::upstream
