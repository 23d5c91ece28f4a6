#include "channel_pool.h"

#include <fmt/format.h>

#include "callgate/base/crypto.h"
#include "callgate/gate/error_texts.h"
#include "callgate/os/log.h"

namespace callgate::upstream {
namespace {

using Use = Multiplexer::Use;

std::string new_session() {
  constexpr std::size_t kBytes = 12;
  return std::string(ChannelPool::kSessionPrefix) + crypto::to_hex(crypto::random_bytes(kBytes));
}

std::nullptr_t refuse(gate::UpstreamSink& sink, int status, std::string message) {
  sink.on_failure({.status = status,
                   .message = std::move(message),
                   .sent = false,
                   .code = status < 500 ? mcp::kInvalidRequest : mcp::kInternalError});
  return nullptr;
}

/// A sink that cancels has no flow to do it with yet, and so must put up with the rest.
void acknowledge(gate::UpstreamSink& sink) {
  sink.on_head({.length = 0});
  sink.on_message({}, {});
  sink.on_end();
}

}  // namespace

ChannelPool::ChannelPool(net::Loop& loop, const Settings& settings, OpenChannel open_channel)
    : loop_(loop),
      settings_(settings),
      open_channel_(std::move(open_channel)),
      idle_(loop, [this] { end_idle(); }) {}

void ChannelPool::open_sole(net::Task on_closed) {
  sole_ = std::make_shared<Multiplexer>(loop_, Use::sole, new_session(), std::move(on_closed));
  sole_->open(open_channel_, {});
}

net::FlowPtr ChannelPool::send(gate::Judged&& judged, gate::UpstreamSink& sink) {
  const auto channel = sole_ ? sole_ : choose(judged, sink);
  if (!channel) return {};
  if (judged.request().verb != gate::Verb::end_session) return channel->send(std::move(judged), sink);
  if (!sole_) channel->close({404, gate::kSessionEndedUnanswered});
  acknowledge(sink);
  return {};
}

std::shared_ptr<Multiplexer> ChannelPool::choose(const gate::Judged& judged, gate::UpstreamSink& sink) {
  const gate::Request& request = judged.request();
  if (judged.stateless()) {
    if (!settings_.is_command())
      return refuse(sink, 400, "the server speaks only revisions with sessions; send an initialize request");
    return shared_by(request, sink);
  }
  if (request.session) {
    if (const auto stale = channels_.find(*request.session);
        stale != channels_.end() && !stale->second->suits(request))
      std::shared_ptr(stale->second)
          ->close({404,
                   "your claims or credential changed, which ended the session; the call may or may not have "
                   "run"});
    const auto found = channels_.find(*request.session);
    return found != channels_.end() ? found->second : refuse(sink, 404, gate::kSessionEnded);
  }
  if (judged.method() == mcp::Method::initialize && judged.id())
    return open(Use::session, new_session(), request, sink);
  return refuse(sink, request.verb == gate::Verb::post ? 400 : 405, gate::kSessionNeeded);
}

std::shared_ptr<Multiplexer> ChannelPool::shared_by(const gate::Request& request, gate::UpstreamSink& sink) {
  const std::string key = "caller " + request.caller->id + Multiplexer::credentials_of(request);
  if (const auto found = channels_.find(key); found != channels_.end()) return found->second;
  if (const auto found = back_offs_.find(key);
      found != back_offs_.end() && found->second.until > loop_.now()) {
    const auto wait = std::chrono::ceil<Duration>(found->second.until - loop_.now());
    return refuse(sink, 503,
                  fmt::format("the server keeps exiting, and callgate's log may say why; retry in {}",
                              format_duration(wait)));
  }
  return open(Use::shared, key, request, sink);
}

std::shared_ptr<Multiplexer> ChannelPool::open(Use use, const std::string& key, const gate::Request& first,
                                               gate::UpstreamSink& sink) {
  if (closed_) return refuse(sink, 503, gate::kShuttingDown);
  if (const std::size_t most = settings_.max_sessions_per_caller;
      first.caller->is_individual() && !make_room(most, first, true))
    return refuse(
        sink, 429,
        fmt::format("you have {} sessions with this server, the most that one caller may; end one", most));
  if (!make_room(settings_.max_sessions, first, false)) {
    return refuse(
        sink, 503,
        fmt::format("all {} sessions are in use; end one, or raise --max-sessions", settings_.max_sessions));
  }
  auto channel = std::make_shared<Multiplexer>(loop_, use, use == Use::session ? key : "",
                                               [this, key] { on_closed(key); });
  try {
    channel->open(open_channel_, first);
  } catch (const std::runtime_error& error) {
    return refuse(sink, 502, error.what());
  }
  if (!idle_.is_set()) idle_.set(settings_.idle_timeout);
  return channels_[key] = std::move(channel);
}

/// Some clients open a session for each call and never end one, so a caller's own that has had its call gives
/// way at once.
bool ChannelPool::make_room(std::size_t most, const gate::Request& first, bool among_its_own) {
  std::size_t count = 0;
  std::shared_ptr<Multiplexer> spare;
  auto oldest = loop_.now();
  for (const auto& [key, channel] : channels_) {
    const bool is_own = channel->owner().id == first.caller->id;
    if (among_its_own && !is_own) continue;
    ++count;
    const auto since = text::is_among(key, first.waiting_sessions) ? std::nullopt : channel->idle_since();
    if (since && *since <= oldest &&
        ((is_own && channel->was_used()) || *since <= loop_.now() - kSpareAfter)) {
      oldest = *since;
      spare = channel;
    }
  }
  if (count < most) return true;
  if (!spare) return false;
  log::info("ended the session of {} that was idle longest, to stay within {}", spare->owner().name, most);
  spare->close({});
  return true;
}

/// A shared channel that has been of use is opened again at once, and one that has not after ever longer.
void ChannelPool::on_closed(const std::string& key) {
  const auto closed = channels_.extract(key);
  if (closed.empty() || key.starts_with(kSessionPrefix)) return;
  if (closed.mapped()->has_answered()) {
    back_offs_.erase(key);
    return;
  }
  const auto now = loop_.now();
  std::erase_if(back_offs_,
                [now](const auto& entry) { return now - entry.second.until > kBackOffResetAfter; });
  BackOff& back_off = back_offs_[key];
  back_off = {std::clamp<Duration>(back_off.next * 2, kFirstBackOff, kLongestBackOff), now + back_off.next};
}

void ChannelPool::end_idle() {
  auto next = loop_.now() + settings_.idle_timeout;
  for (const auto& [key, channel] : Channels(channels_)) {
    const auto due = channel->idle_since().value_or(loop_.now()) + settings_.idle_timeout;
    if (due > loop_.now()) {
      next = std::min(next, due);
    } else {
      log::info("ended a session that was idle for {}", format_duration(settings_.idle_timeout));
      channel->close({});
    }
  }
  if (!channels_.empty()) idle_.set(next);
}

void ChannelPool::close_those_of(const identity::CallerTest& is_meant) {
  for (const auto& [key, channel] : Channels(channels_)) {
    if (is_meant(channel->owner())) channel->close({404, gate::kSessionEndedUnanswered});
  }
}

void ChannelPool::close() {
  const gate::Failure failure{503, gate::kShutDownUnanswered};
  closed_ = true;
  if (sole_) sole_->close(failure);
  for (const auto& [key, channel] : Channels(channels_)) channel->close(failure);
}

}  // namespace callgate::upstream
