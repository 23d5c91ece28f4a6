#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <string>
#include <string_view>
#include <utility>

#include "callgate/gate/gate.h"
#include "callgate/mcp/lines.h"
#include "callgate/mcp/param_headers.h"

namespace callgate::frontend {

/// A client that has one channel for all messages, on stdio or an old-style stream. Toward the gate this does
/// for it what a Streamable HTTP client does itself: the session, the headers, the GET stream, resumption.
///
/// conversation.cpp has the way to the gate, and conversation_exchange.cpp the way back.
class Conversation final : gate::ListWatcher {
 public:
  /// Further messages wait while either limit is exceeded.
  static constexpr std::size_t kMostInFlight = 1024;
  static constexpr std::size_t kMostBytesInFlight = 32 * kMiB;

  /// It may not destroy the conversation from within these.
  class Channel {
   public:
    /// One message of JSON, on one line.
    virtual void say(std::string_view message) = 0;
    [[nodiscard]] virtual bool congested() const = 0;
    /// waiting() or quiet() may have changed.
    virtual void on_progress() = 0;
    /// The server has forgotten the session. Unless the channel closes, a new one is opened for the next
    /// message.
    virtual void on_session_lost() {}

   protected:
    ~Channel() = default;
  };

  /// Requests go to `service`, which stands before `gate`.
  Conversation(gate::Gate& gate, gate::Service& service, identity::CallerPtr caller, std::string address,
               Channel& channel);
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  /// Ends the session.
  ~Conversation();

  /// Takes the same caller's later token, whose roles and claims count from now on.
  void renew(identity::CallerPtr caller) { caller_ = std::move(caller); }
  /// Only the request's body, lease, claims and headers are used.
  void receive(gate::Request request);
  /// Answers what cannot be received. If it was a response, the server is told too, as it is waiting.
  void refuse(const mcp::Outline& message, const mcp::Error& error);
  void on_drained();

  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }
  /// Whether as much is waiting as may be in flight.
  [[nodiscard]] bool full() const;
  /// Nothing that has an end is under way.
  [[nodiscard]] bool quiet() const;

 private:
  /// One request to the gate, with any that resume it.
  class Exchange final : gate::ClientSink {
   public:
    explicit Exchange(Conversation& conversation);

    void start(gate::Request request);
    void finish();
    void resume_flow() const { flow_.resume(); }
    [[nodiscard]] bool finished() const { return finished_; }
    [[nodiscard]] bool streaming() const { return streaming_; }
    [[nodiscard]] bool awaits(const mcp::Outline& response) const {
      return !done && id && response.has_id(id);
    }

    mcp::Id id;
    mcp::Method method = mcp::Method::other;
    std::size_t size = 0;
    bool stateless = false;
    bool listens = false;
    /// callgate made the request, and the client is not shown its answer.
    bool own = false;
    /// Later messages wait for it.
    bool blocks = false;
    /// It is answered or over, though its stream may linger.
    bool done = false;
    net::Timer deadline;
    /// They are released before the client has its answer, as it may send the next request at once.
    std::shared_ptr<const void> claims;

   private:
    void on_head(gate::ReplyHead head) override;
    void on_piece(std::string_view piece) override { message_.add(piece); }
    void on_message(std::string_view rest, const mcp::EventFields& fields) override;
    void on_comment(std::string_view /*comment*/) override { extend_deadline(Duration()); }
    void on_cut() override { message_.take(); }
    void on_end() override;

    /// The server is not silent, so a resumed call gets its time-out again, or `at_least`.
    void extend_deadline(Duration at_least);
    void give_up();
    void take_message(std::string message);
    void conclude(std::string_view response, const mcp::Outline& outline);
    void fail(const std::string& why);
    void end_listening(bool was_stream);
    void reopen();

    Conversation& conversation_;
    net::FlowPtr flow_;
    mcp::MessageBuffer message_;
    std::string session_;
    std::string last_event_;
    Duration retry_{500};
    Duration back_off_{};
    int status_ = 0;
    net::Timer reopen_;
    bool streaming_ = false;
    bool has_streamed_ = false;
    bool finished_ = false;
  };

  void pump();
  [[nodiscard]] bool is_urgent(std::string_view body) const;
  void take(gate::Request request, const mcp::Message& message);
  void refuse(const mcp::Id& id, const mcp::Error& error);
  bool prepare_for(const mcp::Message& message, std::string_view body);
  void send(gate::Request request, const mcp::Message& message, bool own);
  void send_own(std::string body);
  void ask_for_tools(std::string_view cursor);
  bool cancel(const gate::Request& request);
  [[nodiscard]] gate::Request address(gate::Request request, bool in_session) const;
  void on_answer(const Exchange& exchange, std::string_view response, const mcp::Outline& outline);
  void on_finished(const Exchange& exchange);
  void lose_session(const std::string& session);
  void say(std::string_view message) { channel_.say(message); }
  void on_new_list() override;

  gate::Gate& gate_;
  gate::Service& service_;
  identity::CallerPtr caller_;
  std::string address_;
  Channel& channel_;
  json::Reader reader_;
  /// The client's latest headers also go with what callgate sends in its name.
  Headers headers_;
  std::string hello_;
  bool can_elicit_ = false;
  std::string session_;
  std::string version_;
  mcp::ParamHeaders param_headers_;
  std::string list_meta_;
  std::deque<gate::Request> waiting_;
  std::deque<gate::Request> urgent_;
  std::size_t bytes_waiting_ = 0;
  std::list<Exchange> exchanges_;
  /// What callgate has yet to send for itself, before any of the client's.
  std::deque<std::string> own_;
  std::size_t in_flight_ = 0;
  std::size_t bytes_in_flight_ = 0;
  std::size_t blockers_ = 0;
  std::uint64_t own_ids_ = 0;
  int list_pages_ = 0;
  net::Deferred pump_;
  bool knows_tools_ = false;
  bool needs_session_ = false;
  bool tried_renewal_ = false;
  bool wants_stream_ = false;
};

}  // namespace callgate::frontend
