#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/gate/upstream.h"

namespace callgate::gate {

/// What waits must own its bytes.
template <typename Part>
using Kept =
    std::conditional_t<std::is_same_v<std::decay_t<Part>, std::string_view>, std::string, std::decay_t<Part>>;

/// Writes one exchange's reply to a client that may leave at any time. Its output can be paused while the
/// gate stores something that must be true by the time the client has the reply.
class ReplyWriter {
 public:
  explicit ReplyWriter(ClientSink* client) : client_(client) {}

  /// Does nothing if the reply has a head already.
  void send_head(ReplyHead&& head);
  /// Makes the reply a stream, whatever form the server's answer then takes.
  void begin_stream() { send_head({.body = Body::events}); }
  void send_piece(std::string_view piece);
  void send_message(std::string_view rest, const mcp::EventFields& fields);
  void send_comment(std::string_view comment);
  /// Sends a message of callgate's own: as the whole reply with `status` if none has begun, else on the
  /// stream.
  void say(int status, std::string_view message);
  /// Does the same with the error that stands for `failure`.
  void fail(const mcp::Id& id, const Failure& failure);
  /// Withdraws a message that is partly sent.
  void cut();
  void end();

  void disconnect() { client_ = nullptr; }
  void pause_output() { ++pauses_; }
  /// Undoes one pause_output(), and after the last sends what has waited.
  void resume_output();

  [[nodiscard]] bool is_paused() const { return pauses_ > 0; }
  [[nodiscard]] bool has_head() const { return body_.has_value(); }
  [[nodiscard]] bool is_stream() const { return body_ == Body::events; }
  /// The id that the client could resume this stream from, or empty.
  [[nodiscard]] const std::string& last_event() const { return last_event_; }

 private:
  template <typename Step, typename... Parts>
  void emit(Step step, Parts&&... parts);

  ClientSink* client_;
  std::optional<Body> body_;
  int pauses_ = 0;
  std::vector<std::function<void()>> waiting_;
  std::string last_event_;
};

}  // namespace callgate::gate
