#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/gate/gate.h"
#include "callgate/gate/own_messages.h"

namespace callgate::gate {

/// Fetches a server's whole list of tools in the name of a call's client.
class ToolFetch final : UpstreamSink {
 public:
  static constexpr int kMostPages = 1000;

  struct Result {
    /// Each as JSON text.
    std::vector<std::string> tools;
    std::optional<Failure> failure;
  };
  /// It is called later, and may destroy the fetch.
  using Done = std::function<void(const Result& result)>;

  /// `call` must outlive it. The gate's limits on one message bound all the pages together.
  ToolFetch(Gate& gate, const Request& call, std::string version, Done done);

 private:
  void step();
  void fail(int status, std::string why);

  void on_head(ReplyHead head) override { status_ = head.status; }
  void on_piece(std::string_view piece) override;
  void on_message(std::string_view rest, const mcp::EventFields& fields) override;
  void on_comment(std::string_view /*comment*/) override {}
  void on_end() override;
  void on_failure(const Failure& failure) override { fail(failure.status, failure.message); }

  Upstream& upstream_;
  OwnMessages own_messages_;
  std::string id_prefix_;
  std::size_t largest_;
  Lease lease_;
  Done done_;
  Result result_;
  mcp::Id id_;
  std::optional<std::string> cursor_;
  std::string message_;
  std::size_t size_ = 0;
  int pages_ = 0;
  int status_ = 0;
  bool is_waiting_ = false;
  net::Timer deadline_;
  net::Deferred step_;
  net::FlowPtr flow_;
};

}  // namespace callgate::gate
