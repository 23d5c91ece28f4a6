#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "callgate/gate/upstream.h"
#include "inspector.h"
#include "response_filter.h"

namespace callgate::gate {

class Exchange;

/// An exchange from when its message is forwarded. It brings the server's reply to the client, answers for a
/// server that fails, and settles the reservation by how the call ends.
class Relay final : UpstreamSink, Inspector::Owner {
 public:
  Relay(Exchange& exchange, Reservation reservation, ReplyRules&& rules);

  void send(Judged&& judged);
  /// Reads from the server only while the client is taking the reply.
  void regulate();
  void announce_new_list();

  // Each of these finishes the exchange.
  [[gnu::cold]] void fail(const Failure& failure);
  void end_early();
  void on_client_left();

  /// The exchange is finishing.
  void close();

 private:
  void on_head(ReplyHead head) override;
  void on_piece(std::string_view piece) override;
  void on_message(std::string_view rest, const mcp::EventFields& fields) override;
  void on_comment(std::string_view comment) override;
  void on_end() override;
  void on_failure(const Failure& failure) override;

  [[nodiscard]] bool needs_time(std::string_view message) const override;
  void prepare(std::string_view message) override;
  Screened screen(std::string_view message, const mcp::Outline& outline, bool is_answer) override;
  std::optional<std::string> filter_list(std::string_view response, const mcp::ListKind& kind) override;
  void before_answer(std::string_view message, const mcp::Outline& outline) override;
  void before_response(std::string_view message, const mcp::Outline& outline, bool is_answer) override;
  void on_server_message(const mcp::Outline& outline) override;
  void on_bad_reply(const Failure& failure) override { on_failure(failure); }

  /// What was worked out for one message while the relay was suspended.
  struct Prepared {
    std::optional<Screened> screened;
    /// The text whose list was filtered, and the result.
    std::string_view listed;
    std::optional<std::string> filtered;
    std::optional<store::Put> digest;
  };

  void look_up_tasks(std::vector<std::string> ids);
  void prepare_off_loop(std::string_view message, const mcp::Outline& outline, bool is_answer,
                        net::Clock::time_point now);
  void go_on();
  /// Puts off one of the server's events while the relay is suspended. False if it need not.
  template <typename... Parts>
  bool defer(void (Relay::*event)(Parts...), std::type_identity_t<Parts>... parts);
  void note_status(int status);
  void settle_as_unsent();
  std::optional<Failure> translate_session(ReplyHead& head);
  bool answer_for_lost_stream(const Failure& failure);
  void send_list_change();
  void send_for_client(std::string message);
  void restart_timer();
  void on_timer();
  void detach();
  [[nodiscard]] bool is_resumable() const;
  /// The list that the request asks for, if it must be filtered.
  [[nodiscard]] mcp::Lists filtered_list() const { return info_.asked_list & needs_.lists; }

  Exchange& exchange_;
  const MessageInfo& info_;
  Reservation reservation_;
  ResponseFilter filter_;
  FilterNeeds needs_;
  Inspector inspector_;
  std::unique_ptr<Prepared> prepared_;
  net::FlowPtr upstream_;
  /// They are kept only if a message may have to be sent in the client's name.
  Headers client_headers_;
  /// The event that a resumed stream goes on from, or empty.
  std::string resumes_from_;
  net::Clock::time_point sent_at_;
  /// It expires when the server has been silent for too long, or at `token_ends_`.
  net::Timer timer_;
  /// A stream lasts no longer than the token that opened it.
  std::optional<Time> token_ends_;
  /// What the result record says, unless an answer comes.
  std::string_view ending_ = "failed";
  int status_ = 0;
  /// Nothing may come on a subscription before the server's acknowledgement.
  bool is_acknowledged_;
  bool has_list_change_ = false;
};

}  // namespace callgate::gate
