#pragma once

#include <deque>
#include <string>
#include <vector>

#include "callgate/mcp/lists.h"
#include "stage.h"
#include "watch.h"

namespace callgate::router {

class Link;

/// The notification that says that a list has changed. It is empty for tasks, which have none.
std::string_view change_of(mcp::List list);

/// What a server says on one link outside any call: keeps the session's stream open for as long as it is
/// wanted, and gives each message to those who watch for it.
class News final : Receiver {
 public:
  /// Calls wait this long for the stream, on which the server may put their questions.
  static constexpr Duration kConnectTime{1000};
  /// Questions that wait for a client with a session to open its stream.
  static constexpr std::size_t kMostUnheard = 8;

  explicit News(Link& link);

  void add(Watch& watch);
  /// Opens the stream if it is wanted, and closes it if not.
  void connect();
  /// The link's session has ended.
  void disconnect();

  void dispatch(Message message);
  void announce(mcp::List list);

  [[nodiscard]] bool is_connecting() const { return connecting_.is_set(); }
  [[nodiscard]] bool is_watched() const;
  [[nodiscard]] bool is_subscribed_to(std::string_view uri) const;

 private:
  void on_message(Message message) override { dispatch(std::move(message)); }
  void on_stream() override;
  void on_response(Response response) override;

  [[nodiscard]] bool wants_stream() const;
  void dispatch_question(Message question);

  Link& link_;
  List<Watch> watches_;
  std::deque<Message> unheard_;
  net::FlowPtr stream_;
  net::Timer connecting_;
  net::Timer reopen_;
  BackOff back_off_;
  net::Clock::time_point streaming_since_;
  bool has_streamed_ = false;
  bool has_no_stream_ = false;
};

}  // namespace callgate::router
