#pragma once

#include <functional>
#include <vector>

#include "callgate/gate/transport.h"

namespace callgate::gate {

/// Stands before a client's sink, which may leave at any time, and can keep the reply back while the gate
/// records something that must be true by the time the client has it.
class Outbox final : public ClientSink {
 public:
  explicit Outbox(ClientSink* client) : client_(client) {}

  void disconnect() { client_ = nullptr; }
  void hold() { ++holds_; }
  /// Undoes one hold(), and after the last sends what has waited.
  void release();
  [[nodiscard]] bool held() const { return holds_ > 0; }

  void on_head(ReplyHead head) override;
  void on_piece(std::string_view piece) override;
  void on_message(std::string_view rest, const mcp::EventFields& fields) override;
  void on_comment(std::string_view comment) override;
  void on_cut() override;
  void on_end() override;

 private:
  ClientSink* client_;
  int holds_ = 0;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace callgate::gate
