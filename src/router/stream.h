#pragma once

#include <list>

#include "link.h"

namespace callgate::router {

/// A stream on which a client hears of changes: a session's own, or a subscription of a client without one.
class Stream final : public Stage, public Linked<Stream> {
 public:
  static constexpr std::chrono::seconds kKeepAlive{25};
  /// A subscription is acknowledged without the servers that take longer.
  static constexpr std::chrono::seconds kStartTime{5};
  /// A client that leaves this much unread loses the stream.
  static constexpr std::size_t kMostUnread = 4 * kMiB;

  /// `subscription` is the id of its request, and absent for a session's stream.
  Stream(net::Loop& loop, const ClientState& client, mcp::Id subscription, Topics topics, Receiver& receiver);

  /// Adds a server, unless it has been added or has none of the topics.
  void watch(Link& link);
  /// It is called once the first servers are added.
  void start();
  /// Passes on what a server has said.
  void tell(Link& link, Message message);
  void announce(mcp::List list);
  /// Ends it in good order.
  void end();

 private:
  void on_started();
  void acknowledge();
  void send(Message message);
  void resume() override;
  void cancel() override;
  void stop();

  const ClientState& client_;
  mcp::Id subscription_;
  Topics topics_;
  std::list<Watch> watches_;
  std::size_t starting_ = 0;
  std::size_t unread_ = 0;
  /// What came before the acknowledgement, which must be first.
  std::vector<Message> early_;
  net::Timer acknowledge_;
  net::Timer keep_alive_;
  /// It lasts no longer than the token that opened it.
  net::Timer ends_;
  bool is_acknowledged_;
  bool is_ending_ = false;
};

}  // namespace callgate::router
