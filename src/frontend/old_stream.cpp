#include "old_stream.h"

#include "callgate/base/crypto.h"

namespace callgate::frontend {

OldStream::OldStream(const Route& route, const gate::Request& opening, const std::string& endpoint,
                     net::HttpResponder& responder, HttpReply& reply)
    : streams_(*route.old_streams),
      responder_(responder),
      reply_(reply),
      id_(crypto::to_hex(crypto::random_bytes(16))),
      entry_(new OldStreams::Entry{opening.caller, route.gate->loop().mailbox(), this}),
      conversation_(std::in_place, *route.gate, route.service, opening.caller, opening.address,
                    static_cast<Conversation::Channel&>(*this)),
      keep_alive_(route.gate->loop(),
                  [this] {
                    if (!congested()) reply_.on_comment("keep-alive");
                    keep_alive_.set(kKeepAlive);
                  }),
      token_ends_(route.gate->loop(), [this] { drain(); }),
      end_(route.gate->loop(), [this] { end(); }) {
  if (opening.caller->expires) token_ends_.set(*opening.caller->expires - wall_clock());
  const std::lock_guard lock(streams_.mutex_);
  streams_.entries_.emplace(id_, entry_);
  if (streams_.draining_) end_.schedule();
  responder_.close_after_answer();
  reply_.on_head({.body = gate::Body::events});
  reply_.on_message(endpoint + "?sessionId=" + id_, {.name = "endpoint"});
  keep_alive_.set(kKeepAlive);
}

void OldStream::receive(gate::Request request) {
  ++counted_;
  if (request.caller->expires) token_ends_.set(*request.caller->expires - wall_clock());
  conversation_->renew(request.caller);
  conversation_->receive(std::move(request));
}

void OldStream::say(std::string_view message) {
  if (congested()) unread_ += message.size();
  reply_.on_message(message, {.name = "message"});
}

void OldStream::on_drained() {
  if (!conversation_) return;
  unread_ = 0;
  conversation_->on_drained();
  on_progress();
}

void OldStream::on_progress() {
  if (unread_ <= kMostUnread)
    entry_->waiting -= std::exchange(counted_, conversation_->waiting()) - conversation_->waiting();
  if (draining_ && conversation_->quiet()) end_.schedule();
}

void OldStream::drain() {
  draining_ = true;
  on_progress();
}

void OldStream::end() {
  if (!conversation_) return;
  leave();
  reply_.on_end();
}

void OldStream::leave() {
  entry_->stream = nullptr;
  keep_alive_.cancel();
  token_ends_.cancel();
  conversation_.reset();
  const std::lock_guard lock(streams_.mutex_);
  streams_.entries_.erase(id_);
}

}  // namespace callgate::frontend
