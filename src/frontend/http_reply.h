#pragma once

#include <string>
#include <string_view>

#include "callgate/gate/transport.h"
#include "callgate/mcp/replies.h"
#include "callgate/net/flow.h"
#include "callgate/net/http_server.h"

namespace callgate::frontend {

/// Writes the gate's replies to one connection, as JSON or as events, and slows them to the client's pace.
class HttpReply final : public gate::ClientSink {
 public:
  /// `address` is the client's, for the log.
  HttpReply(net::HttpResponder& responder, const std::string& address)
      : responder_(responder), address_(address) {}

  /// Starts on a new request. `fields` are header lines that its answer has in any case.
  void reset(std::string fields);
  /// Holds the exchange until its reply ends or the client leaves.
  void follow(net::FlowPtr flow);
  void on_drained() const { flow_.resume(); }

  /// Answers a request that goes no further, and logs why.
  [[gnu::cold]] void refuse(const mcp::Error& error, std::string_view more_fields = {},
                            const mcp::Id& id = {});
  void send_text(int status, std::string_view text, std::string_view more_fields = {});

  void send_json(std::string_view document);

  void on_head(gate::ReplyHead head) override;
  void on_piece(std::string_view piece) override;
  void on_message(std::string_view rest, const mcp::EventFields& fields) override;
  void on_comment(std::string_view comment) override;
  void on_cut() override;
  void on_end() override;

 private:
  void write(std::string_view bytes);

  net::HttpResponder& responder_;
  const std::string& address_;
  std::string fields_;
  mcp::SseWriter events_;
  bool is_stream_ = false;
  bool ended_ = false;
  net::FlowPtr flow_;
};

}  // namespace callgate::frontend
