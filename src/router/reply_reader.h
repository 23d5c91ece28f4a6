#pragma once

#include <memory>
#include <optional>
#include <string>

#include "callgate/gate/transport.h"
#include "callgate/mcp/lines.h"
#include "stage.h"

namespace callgate::router {

class Link;

/// Submits one request to a gate, and reads its reply as an HTTP client would: in whole messages, and across
/// the breaks of a stream that can be resumed. It starts later in the turn, so it never
/// calls the receiver from within the call that made it.
class ReplyReader final : public net::Flow,
                          public Linked<ReplyReader>,
                          public std::enable_shared_from_this<ReplyReader>,
                          gate::ClientSink {
 public:
  /// An answered stream gets this long to end, which keeps its connection for the next request.
  static constexpr Duration kLinger{1000};

  /// `call` is what the request is for, and need not outlive this call.
  ReplyReader(Link& link, gate::Request request, mcp::Id id, const Call& call, Receiver& receiver);

  void pause() override;
  void resume() override;
  void cancel() override;
  /// Lets go of the gate, and of itself if it lingers.
  void close();

 private:
  void on_head(gate::ReplyHead head) override;
  void on_piece(std::string_view piece) override;
  void on_message(std::string_view rest, const mcp::EventFields& fields) override;
  void on_comment(std::string_view comment) override;
  void on_cut() override { buffer_->take(); }
  void on_end() override;

  void submit();
  void read_buffer();
  void read(std::string_view text);
  void finish(Response response);
  void on_deadline();

  /// It is not used once the receiver is null.
  Link& link_;
  Receiver* receiver_;
  gate::Request request_;
  mcp::Id id_;
  /// Which of the link's sessions the request was sent in.
  std::size_t epoch_;
  net::FlowPtr flow_;
  gate::ReplyHead head_;
  std::optional<mcp::MessageBuffer> buffer_;
  std::string last_event_;
  Duration retry_{500};
  Duration silence_{};
  net::Deferred submit_;
  net::Timer resume_;
  net::Timer deadline_;
  std::shared_ptr<ReplyReader> self_;
  bool is_listening_;
  bool is_subscription_;
  bool client_resumes_;
  bool is_resumed_;
  bool is_paused_ = false;
  bool has_ended_ = false;
};

}  // namespace callgate::router
