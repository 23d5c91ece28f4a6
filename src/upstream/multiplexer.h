#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "callgate/gate/own_messages.h"
#include "callgate/json/reader.h"
#include "callgate/mcp/param_headers.h"
#include "callgate/net/loop.h"
#include "channel.h"

namespace callgate::upstream {

/// Puts many exchanges on one channel, and so does for its server what a Streamable HTTP server does itself.
///
/// Each request goes out under a number of ours, since clients' ids collide. multiplexer_send.cpp has the way
/// there, and multiplexer_route.cpp finds each of the server's messages its stream.
class Multiplexer final : public std::enable_shared_from_this<Multiplexer>, Channel::Listener {
 public:
  /// This bounds the requests in flight, and also the server's own that await the client.
  static constexpr std::size_t kMostPending = 4096;
  /// The server's messages that wait for a client to open a stream. Beyond this the oldest is dropped.
  static constexpr std::size_t kMostUndelivered = kMiB;
  /// Notifications for a client that is not reading, where it cannot be allowed to slow the channel.
  static constexpr std::size_t kMostUnread = 4 * kMiB;
  static constexpr std::chrono::seconds kKeepAlive{25};

  enum class Use : std::uint8_t {
    session,  ///< one session's
    shared,   ///< a caller's requests without a session, which may come from many clients
    sole,     ///< everything from the one client that this process has
  };

  /// `session` is the id given to those who initialize. `on_closed` is called however it ends.
  Multiplexer(net::Loop& loop, Use use, std::string session, net::Task on_closed);
  ~Multiplexer();

  /// Throws std::runtime_error.
  void open(const OpenChannel& open_channel, const gate::Request& first) {
    owner_ = first.caller;
    credentials_ = credentials_of(first);
    channel_ = open_channel(first, *this);
  }
  static std::string credentials_of(const gate::Request& request) {
    return request.credentials ? request.credentials->digest : "";
  }
  /// False if it was opened with other claims or credentials than this request has.
  [[nodiscard]] bool suits(const gate::Request& request) const {
    return credentials_ == credentials_of(request);
  }
  [[nodiscard]] const identity::Caller& owner() const { return *owner_; }
  [[nodiscard]] net::FlowPtr send(gate::Judged&& judged, gate::UpstreamSink& sink);
  /// What is in flight gets `failure`.
  void close(const gate::Failure& failure);

  /// Nothing while a client is waiting on it or listening to it.
  [[nodiscard]] std::optional<net::Clock::time_point> idle_since() const;
  /// Whether it has had a request other than `initialize`.
  [[nodiscard]] bool was_used() const { return was_used_; }
  [[nodiscard]] bool has_answered() const { return has_answered_; }

 private:
  class Exchange final : public net::Flow {
   public:
    Exchange(std::weak_ptr<Multiplexer> owner, gate::UpstreamSink& to)
        : sink(&to), owner_(std::move(owner)) {}

    void pause() override { set_paused(true); }
    void resume() override { set_paused(false); }
    void cancel() override;

    void begin_stream();
    void notify(std::string_view message);
    void answer(int status, std::string_view response);
    /// Gives a result in pieces, with the client's id between these two.
    void answer_around_id(std::string_view before, std::string_view after);
    void end();
    void fail(const gate::Failure& failure);

    /// Null once the client has left or been answered.
    gate::UpstreamSink* sink;
    std::uint64_t number = 0;
    mcp::Id id;
    mcp::Method method = mcp::Method::other;
    std::string session;
    bool stateless = false;
    bool takes_stream = true;
    bool lacks_meta = false;
    bool streaming = false;
    bool paused = false;
    std::size_t unread = 0;

   private:
    void set_paused(bool now_paused);
    std::weak_ptr<Multiplexer> owner_;
  };
  using ExchangePtr = std::shared_ptr<Exchange>;

  void listen(const ExchangePtr& exchange);
  void send_request(gate::Judged judged, const ExchangePtr& exchange);
  void send_notice(gate::Judged judged, const ExchangePtr& exchange);
  void send_cancellation(gate::Judged judged, const ExchangePtr& exchange);
  void send_own(gate::Judged message);
  void on_left(Exchange& exchange);
  void apply_pressure();
  void keep_alive();

  void on_message(mcp::MessageBuffer message) override;
  void on_closed(const gate::Failure& failure) override { close(failure); }
  bool route_large_result(std::string_view message);
  void route(std::string_view message);
  void route_response(std::string_view message, const mcp::Outline& outline);
  void route_question(std::string_view message, const mcp::Id& id);
  void route_notification(std::string_view message, const mcp::Outline& outline);
  void route_progress(std::string_view message);
  void route_unaddressed(std::string_view message, bool is_of_a_call);
  void skip(std::string_view text);
  void discard_unreadable(const mcp::Outline& outline, const std::string& why);
  void notify(const ExchangePtr& exchange, std::string_view message);
  void flush_undelivered(const ExchangePtr& exchange);
  [[nodiscard]] ExchangePtr find(std::string_view number) const;
  [[nodiscard]] ExchangePtr latest_call() const;
  void forget(const Exchange& exchange);

  net::Loop& loop_;
  Use use_;
  std::string session_;
  identity::CallerPtr owner_;
  std::string credentials_;
  net::Task on_closed_;
  std::shared_ptr<Channel> channel_;
  json::Reader reader_;
  mcp::ParamHeaders param_headers_;
  /// Far from the numbers that servers give their own requests, so that no error is taken for the other's.
  std::uint64_t next_number_ = 1'000'000'000;
  std::map<std::uint64_t, ExchangePtr> pending_;
  /// Notifications and responses that the channel has yet to take.
  std::set<ExchangePtr> notices_;
  ExchangePtr listener_;
  std::set<std::string> questions_;
  std::deque<std::string> undelivered_;
  std::size_t undelivered_size_ = 0;
  net::Clock::time_point last_used_;
  /// A request that was given up may go on logging for a while.
  net::Clock::time_point uncertain_until_;
  net::Clock::time_point skipping_since_;
  std::size_t skipped_ = 0;
  net::Timer keep_alive_;
  net::Deferred pressure_;
  bool initialized_ = false;
  bool has_answered_ = false;
  bool was_used_ = false;
};

}  // namespace callgate::upstream
