#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "callgate/gate/upstream.h"
#include "callgate/mcp/outline.h"
#include "callgate/net/loop.h"
#include "reply_writer.h"
#include "response_filter.h"

namespace callgate::gate {

/// What an exchange's reply should bring.
struct Expectation {
  mcp::Id id;  ///< absent unless a request was sent
  /// The list that was asked for, if it must be filtered.
  mcp::Lists list;
  FilterNeeds needs;
  /// The reply has no end. Any event may be a list, or have one of ours put before it, so each is buffered
  /// whole.
  bool is_endless = false;
  /// Callers are told apart, so a result that may be cached is buffered and marked private.
  bool is_private = false;
  bool is_call = false;
};

/// Reads a server's reply message by message. It buffers what must be rewritten, streams the rest, and sees
/// to it that a request gets an answer with its own id.
class Inspector {
 public:
  /// A message that need not be rewritten is buffered up to this size, so that a break can still become a
  /// clean error.
  static constexpr std::size_t kBufferLimit = 256 * kKiB;
  /// A JSON body of unknown length is buffered this long, as it may never end.
  static constexpr Duration kBufferTime{100};

  class Owner {
   public:
    /// True if the owner needs time before the message can be inspected. It is then asked to prepare(), and
    /// gives the inspector nothing more until it calls resume().
    [[nodiscard]] virtual bool needs_time(std::string_view message) const = 0;
    /// `message` lasts until the inspector is destroyed or resumed.
    virtual void prepare(std::string_view message) = 0;
    /// `is_answer` says that it is the reply to this exchange's request.
    virtual Screened screen(std::string_view message, const mcp::Outline& outline, bool is_answer) = 0;
    /// Called before the client has any of its answer, if that is read whole.
    virtual void before_answer(std::string_view message, const mcp::Outline& outline) = 0;
    /// Called before the client has all of a response. `is_answer` says that it answers this exchange's
    /// request. `message` is empty if it has passed in pieces.
    virtual void before_response(std::string_view message, const mcp::Outline& outline, bool is_answer) = 0;
    virtual void on_server_message(const mcp::Outline& outline) = 0;
    virtual std::optional<std::string> filter_list(std::string_view response, const mcp::ListKind& kind) = 0;
    /// The reply cannot go on. The owner answers for it.
    virtual void on_bad_reply(const Failure& failure) = 0;

   protected:
    ~Owner() = default;
  };

  Inspector(net::Loop& loop, Owner& owner, ReplyWriter& out, Account account, std::size_t max_message);

  void expect(Expectation expectation) { expected_ = std::move(expectation); }

  void on_head(ReplyHead head);
  void on_piece(std::string_view piece);
  void on_message(std::string_view rest, const mcp::EventFields& fields);

  /// Inspects the message that the owner has prepared for.
  void resume();
  /// Whether a whole message is the reply to the request.
  [[nodiscard]] bool is_reply(const mcp::Outline& outline) const;

  /// Withdraws a message that is partly sent.
  void cut();
  void stop();

  [[nodiscard]] bool owes_answer() const { return expected_.id && !answered_; }

 private:
  [[nodiscard]] bool may_pass() const;
  [[nodiscard]] bool may_be_list(const mcp::Outline& outline) const;
  [[nodiscard]] mcp::Lists lists_to_filter(const mcp::Outline& outline) const;
  std::optional<std::string> filter(std::string_view response, mcp::Lists lists);
  bool buffer(std::string_view piece);
  void begin_passing();
  void pass(std::string_view piece);
  bool outline_passing(std::string_view piece);
  void finish_passing(std::string_view rest, const mcp::EventFields& fields);
  void inspect_buffered(const mcp::EventFields& fields);
  void inspect(std::string_view message, const mcp::EventFields& fields);
  void inspect_screened(std::string_view message, const mcp::Outline& outline,
                        const mcp::EventFields& fields);
  void accept(std::string_view message, const mcp::Outline& outline, bool is_answer,
              const mcp::EventFields& fields);
  void inspect_batch(std::string_view batch, const mcp::EventFields& fields);
  void skip(const mcp::EventFields& fields);
  void inspect_non_answer(std::string_view body, const mcp::Outline& outline);
  void deliver(std::string_view message, const mcp::EventFields& fields);

  Owner& owner_;
  ReplyWriter& out_;
  std::size_t max_message_;
  Expectation expected_;
  ReplyHead head_;
  std::string buffered_;
  Lease lease_;
  /// These are the fields of the message that the owner is preparing for.
  std::unique_ptr<mcp::EventFields> suspended_;
  /// Set while a message is passing in pieces.
  std::unique_ptr<mcp::Outline> passing_;

  net::Timer buffer_timer_;

  bool must_buffer_ = false;
  bool answered_ = false;
  bool stopped_ = false;
};

}  // namespace callgate::gate
