#pragma once

#include <deque>
#include <map>
#include <string>

#include "callgate/mcp/lists.h"
#include "stage.h"
#include "watch.h"

namespace callgate::router {

class Link;

/// The notification that says that a list has changed. It is empty for tasks, which have none.
std::string_view change_of(mcp::List list);

/// What a server says on one link outside any call: keeps the session's stream open for as long as it is
/// wanted, and gives each message to those who watch for it.
class ServerEvents final : Receiver {
 public:
  /// Calls wait this long for the stream, on which the server may put their questions.
  static constexpr Duration kConnectTime{1000};
  /// Questions that wait for the client to open its stream, or without a session for its next call.
  static constexpr std::size_t kMostUndelivered = 8;

  explicit ServerEvents(Link& link);

  void add(Watch& watch);
  /// Counts a watch of this resource that the server has been told of, or takes one away.
  void count(const std::string& uri) { ++subscribers_[uri]; }
  void discount(const std::string& uri);
  /// Opens the stream if it is wanted, and closes it if not.
  void connect();
  /// The link's session has ended.
  void disconnect();

  void dispatch(Message message);
  void repeat_undelivered();
  /// Has the server ask for the roots again, if it gave up before the client could be asked. True if so.
  bool offer_roots();
  void announce(mcp::List list);

  [[nodiscard]] bool is_connecting() const { return connecting_.is_set(); }
  [[nodiscard]] bool is_watched() const { return !watches_.empty(); }
  [[nodiscard]] std::size_t watches() const { return watches_.size(); }

 private:
  void on_message(Message message) override { dispatch(std::move(message)); }
  void on_stream() override;
  void on_response(Response response) override;

  [[nodiscard]] bool wants_stream() const;
  void dispatch_question(Message question);
  void unsubscribe_next();

  Link& link_;
  List<Watch> watches_;
  /// It counts the watches of each subscribed resource. Those at zero are yet to be unsubscribed.
  std::map<std::string, std::size_t> subscribers_;
  std::deque<std::string> unwanted_;
  OwnCall unsubscribe_;
  std::deque<Message> undelivered_;
  net::FlowPtr stream_;
  net::Timer connecting_;
  net::Timer reopen_;
  BackOff back_off_;
  net::Clock::time_point streaming_since_;
  bool has_streamed_ = false;
  bool has_no_stream_ = false;
  bool has_missed_roots_ = false;
};

}  // namespace callgate::router
