#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "account_call.h"
#include "asking_call.h"
#include "callgate/router/revisions.h"
#include "held_call.h"
#include "listing.h"
#include "own_call.h"
#include "server.h"
#include "server_events.h"

namespace callgate::router {

/// What all of one client's links know of it.
struct ClientState {
  Profile profile;
  /// The profile says that it takes forms.
  bool can_elicit = false;
  /// The nonce of its session, or empty.
  std::string session;
  /// The sender of its latest request is also that of what callgate sends in its name.
  std::shared_ptr<const Sender> sender;
  /// The least severe level of logging that it has asked for, or empty.
  std::string log_level;
  std::shared_ptr<const Group> group;
};

/// One client's way to one server's gate. It finds out which revision the server speaks when it is first
/// needed, keeps a session if the server wants one, and opens another when that is lost. It judges nothing:
/// all that it sends passes the gate like any client's message.
///
/// link.cpp has the sending, and link_open.cpp the handshake.
class Link {
 public:
  static constexpr std::size_t kMostUnattended = 1024;
  /// It bounds a client's notifications on their way, since no open request accounts for them.
  static constexpr std::size_t kMostNotifications = 16;

  /// It is woken with the reason if the link cannot be opened, and else should ask is_ready() again.
  using OpenWaiter = Waiter<std::optional<Response>>;

  Link(gate::LoopContext& context, std::shared_ptr<Server> server, const ClientState& client)
      : context_(context), server_(std::move(server)), client_(client) {}

  /// Sends a request in the client's revision, whichever the server speaks. Like post(), it calls the
  /// receiver only later.
  [[nodiscard]] net::FlowPtr send(Call call, Receiver& receiver);
  /// It is like send(), but does not stand in for an account that is not connected.
  [[nodiscard]] net::FlowPtr deliver(Call call, Receiver& receiver);
  /// Sends `message` now and as it is, for the sender of `call`.
  [[nodiscard]] net::FlowPtr post(const Message& message, const Call& call, Receiver& receiver);
  [[nodiscard]] net::FlowPtr listen(Receiver& receiver);
  /// Sends a message whose reply nobody wants, if there is a session to send it in. It is dropped if `most`
  /// such messages are still on their way.
  void tell(std::string message, std::size_t most = kMostUnattended);
  /// Takes the client's answer to a question that came through this link.
  void answer(const mcp::Id& question, const Response& response);

  /// Answers a question that no client will see.
  void refuse(const Message& question);

  void await(OpenWaiter& waiter);
  /// Tries only `server/discover` from now on.
  void rule_out_sessions() { may_initialize_ = false; }
  /// Has calls wait until the server has answered a ping, and so has dealt with what it was sent before.
  void ping_first() { needs_ping_ = true; }
  /// Takes the next step toward being ready, if it has begun to open.
  void prepare();
  /// A link that is not allowed sends nothing more, and ends its session unless calls are still under way.
  void allow(bool is_allowed);

  // A ReplyReader reports these, with the epoch in which it began.
  void on_session_id(std::size_t epoch, const std::string& id);
  void on_refused(std::size_t epoch, const Response& response);
  /// The server has forgotten the session.
  void reset();

  [[nodiscard]] bool is_ready() const {
    return is_open() && !handshake_.is_under_way() && !events.is_connecting() && !needs_ping_;
  }
  [[nodiscard]] bool is_open() const { return state_ > State::opening; }
  [[nodiscard]] bool has_session() const { return state_ == State::session; }
  [[nodiscard]] bool is_allowed() const { return is_allowed_; }
  /// It counts the sessions so far.
  [[nodiscard]] std::size_t epoch() const { return epoch_; }
  /// It is different for each session that this or any other link has had.
  [[nodiscard]] const std::string& session_tag() const { return session_tag_; }
  /// The result of `initialize` or `server/discover`.
  [[nodiscard]] const std::string& offer() const { return offer_; }
  [[nodiscard]] bool offers(std::string_view capability) const;

  /// It is null if the client may not use the server, and unavailable() then says so.
  [[nodiscard]] gate::Gate* gate() const { return is_allowed_ ? server_->gate : nullptr; }
  [[nodiscard]] Response unavailable() const;
  [[nodiscard]] gate::Request request_to(gate::Verb verb) const { return request_to(verb, *client_.sender); }
  [[nodiscard]] mcp::Id new_id() const { return context_.new_request_id(); }
  [[nodiscard]] Listing& listing(mcp::List list);
  [[nodiscard]] AccountWatch& account_watch();
  /// What was listed before no longer holds.
  void forget_lists();

  [[nodiscard]] Server& server() const { return *server_; }
  [[nodiscard]] const ClientState& client() const { return client_; }
  [[nodiscard]] gate::LoopContext& context() const { return context_; }
  [[nodiscard]] Account account() const {
    return client_.sender->caller->account_in(context_.process.budget);
  }
  [[nodiscard]] net::Loop& loop() const { return context_.loop; }

 private:
  enum class State : std::uint8_t { closed, opening, session, stateless };

  [[nodiscard]] gate::Request request_to(gate::Verb verb, const Sender& sender) const;
  void add_mirror(Headers& headers, const Message& message, const Call& call);
  void discover(bool is_last_try, std::optional<Response> refusal);
  void initialize();
  void fail(Response failure);
  void reopen();
  void end_session();

  gate::LoopContext& context_;
  std::shared_ptr<Server> server_;
  const ClientState& client_;
  State state_ = State::closed;
  std::size_t epoch_ = 0;
  std::string session_;
  std::string session_tag_;
  /// The gate that the link was opened through.
  const gate::Gate* opened_through_ = nullptr;
  std::string version_;
  std::string offer_;
  /// The server was last told to log at this level.
  std::string log_level_;
  List<OpenWaiter> waiters_;
  OwnCall handshake_{*this};
  std::array<std::unique_ptr<Listing>, mcp::kLists.size()> listings_;
  std::unique_ptr<AccountWatch> account_watch_;
  /// Each message that was told shares it until the gate has sent the message.
  std::shared_ptr<const void> unattended_ = std::make_shared<bool>();
  bool has_been_ready_ = false;
  bool needs_ping_ = false;
  bool is_allowed_ = true;
  bool may_initialize_ = true;

 public:
  ServerEvents events{*this};
  /// How many calls are on their way through it.
  std::size_t calls = 0;
  /// Calls of a client without sessions that are under way in the server's session, the latest last.
  List<HeldCall> held_calls;
  /// Calls of a client with a session that wait for its answers.
  List<AskingCall> asking_calls;
};

}  // namespace callgate::router
