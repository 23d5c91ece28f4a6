#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/frontend/site.h"
#include "conversation.h"
#include "http_reply.h"

namespace callgate::frontend {

/// The answer to `GET /sse`: one client's conversation, for as long as it stays connected.
class OldStream final : Conversation::Channel {
 public:
  static constexpr std::chrono::seconds kKeepAlive{25};
  /// A client with this much unread is sent no further answers, so its messages are not taken.
  static constexpr std::size_t kMostUnread = 64 * kMiB;

  OldStream(const Route& route, const gate::Request& opening, const std::string& endpoint,
            net::HttpResponder& responder, HttpReply& reply);
  ~OldStream() { leave(); }

  void receive(gate::Request request);
  void drain();
  void end_soon() { end_.schedule(); }
  void on_drained();

 private:
  void say(std::string_view message) override;
  [[nodiscard]] bool congested() const override { return responder_.congested(); }
  void on_progress() override;
  void on_session_lost() override { drain(); }
  void end();
  void leave();

  OldStreams& streams_;
  net::HttpResponder& responder_;
  HttpReply& reply_;
  std::string id_;
  std::shared_ptr<OldStreams::Entry> entry_;
  std::optional<Conversation> conversation_;
  std::size_t counted_ = 0;
  std::size_t unread_ = 0;
  net::Timer keep_alive_;
  /// It lasts no longer than the latest token that was sent for it.
  net::Timer token_ends_;
  net::Deferred end_;
  bool draining_ = false;
};

}  // namespace callgate::frontend
