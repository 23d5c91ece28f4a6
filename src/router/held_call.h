#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "stage.h"

namespace callgate::router {

class Link;

/// A call from a client without sessions to a server that has one. When the server asks a question, the
/// client is answered that input is required, and the call is held. The client's next round brings the answer
/// and takes the call up again. The gate sees one call, which runs and is charged once.
class HeldCall final : public Linked<HeldCall>, public std::enable_shared_from_this<HeldCall>, Receiver {
 public:
  /// How long a call is held between rounds, and how many one client may have held on one server.
  static constexpr std::chrono::minutes kHeldFor{10};
  static constexpr std::size_t kMostHeld = 64;

  /// Begins a call, or takes up the one whose state it names.
  static net::FlowPtr send(Link& link, const Call& call, Receiver& receiver);

  HeldCall(Link& link, std::string method);

  /// Whether it is of a method whose result can carry a question, and has room for one.
  [[nodiscard]] bool can_ask() const;
  void ask(Message question);
  /// The server has cancelled a question, which may be one of its own.
  void withdraw(const mcp::Id& id);
  /// Takes one that came apart from any call, and passes it on if it may be about this one.
  void offer_notification(const Message& notification);
  /// Cancels the call. No round may be waiting for it.
  void abandon();
  /// Whether it is between two rounds.
  [[nodiscard]] bool is_held() const { return !state_.empty(); }

 private:
  class Round;

  void begin_round(const Call& call, Receiver& receiver);
  void post();
  void take_answers(std::string_view answers);
  void on_message(Message message) override;
  void on_keep_alive() override;
  void on_response(Response response) override;
  void tell(std::string message);
  void end_round();
  void hold();

  Link& link_;
  std::string method_;
  mcp::Id id_;
  /// The session that it was sent in.
  std::size_t epoch_;
  /// What a later round must have the same of. It is empty until the call is first held.
  std::string subject_;
  /// What the next round must bring. It is empty unless the call is held.
  std::string state_;
  net::FlowPtr flow_;
  std::deque<Message> questions_;
  std::optional<Response> response_;
  /// It counts the bytes of the questions so far.
  std::size_t size_ = 0;
  Lease lease_;
  // These four are of the present round.
  const Call* call_ = nullptr;
  Receiver* receiver_ = nullptr;
  std::string progress_token_;
  std::optional<std::size_t> least_severity_;

  net::Deferred end_round_;
  net::Timer post_;
  net::Timer expiry_;
  std::shared_ptr<HeldCall> self_;
  bool is_sent_ = false;
};

}  // namespace callgate::router
