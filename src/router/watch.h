#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "callgate/json/value.h"
#include "callgate/mcp/lists.h"
#include "own_call.h"

namespace callgate::router {

inline constexpr Duration kSubscribeTime = std::chrono::seconds(30);

/// What a client wants to be told of.
struct Topics {
  /// One subscription or session may name this many resources and tasks together.
  static constexpr std::size_t kMost = 1000;
  static constexpr std::size_t kLongest = 4096;

  /// All that a session's stream carries.
  bool all = false;
  /// The client is told when these lists change.
  mcp::Lists lists;
  std::vector<std::string> uris;
  std::vector<std::string> tasks;

  /// These two read and write the `notifications` of `subscriptions/listen`.
  static Topics of(json::Value filter);
  [[nodiscard]] std::string filter() const;

  [[nodiscard]] bool include(const Message& notification) const;
  [[nodiscard]] bool fit() const;
  [[nodiscard]] bool empty() const { return lists.none() && uris.empty() && tasks.empty(); }
};

/// Keeps a client subscribed to some topics of one server, in either kind of revision, and subscribes again
/// whenever the server has forgotten.
class Watch final : public Linked<Watch>, Receiver {
 public:
  /// Each has a stream of its own where the server has no sessions.
  static constexpr std::size_t kMostStreams = 128;

  /// It may not destroy the watch.
  using OnEvent = std::function<void(Message message)>;

  /// `on_started` is called once and later, when the first attempt has had its outcome.
  Watch(Link& link, Topics topics, net::Task on_started, OnEvent on_event);
  ~Watch();

  /// The link's session has ended.
  void restart();
  void tell(const Message& message) const { on_event_(message); }

  [[nodiscard]] const Link& link() const { return link_; }
  [[nodiscard]] const Topics& topics() const { return topics_; }
  /// The server's or the gate's answer to the last topic that it did not take.
  [[nodiscard]] const std::optional<Response>& refusal() const { return refusal_; }

 private:
  void try_again();
  void on_opened();
  void subscribe_next();
  void listen();
  void on_subscribed();
  void on_message(Message message) override;
  void on_response(Response response) override;

  Link& link_;
  /// Those that are refused are taken out.
  Topics topics_;
  OnEvent on_event_;
  std::optional<Response> refusal_;
  Waiter<std::optional<Response>> opened_;
  OwnCall subscribe_;
  /// How many of its first resources the present session has been told of.
  std::size_t subscribed_ = 0;
  net::FlowPtr stream_;
  /// What its stream is counted by among the server's requests.
  std::shared_ptr<const void> slot_;
  net::Deferred started_;
  net::Timer retry_;
  BackOff back_off_;
  net::Clock::time_point subscribed_at_;
  bool has_started_ = false;
  bool was_restarted_ = false;
};

}  // namespace callgate::router
