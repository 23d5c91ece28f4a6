#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "callgate/gate/upstream.h"
#include "callgate/net/loop.h"

namespace callgate::gate {

/// Sends one of callgate's own messages, and collects its answer.
class OwnExchange final : UpstreamSink {
 public:
  struct Answer {
    int status = 0;
    std::string session;
    /// Each of these two is JSON text, or empty.
    std::string result;
    std::string error;
    /// Why there is no result, in callgate's own words.
    std::string failure;
  };
  /// It is called once and later, and may destroy the exchange.
  using Done = std::function<void(Answer answer)>;

  OwnExchange(net::Loop& loop, Upstream& upstream, Judged message, Duration timeout, std::size_t largest,
              Lease lease, Done done);

  /// Ends it now, unless it has ended.
  void end(std::string failure);

 private:
  void on_head(ReplyHead head) override;
  void on_piece(std::string_view piece) override;
  void on_message(std::string_view rest, const mcp::EventFields& fields) override;
  void on_end() override;
  void on_failure(const Failure& failure) override;

  mcp::Id id_;
  std::size_t largest_;
  Lease lease_;
  Answer answer_;
  std::string message_;
  bool has_ended_ = false;
  net::Deferred report_;
  net::Timer deadline_;
  net::FlowPtr flow_;
};

}  // namespace callgate::gate
