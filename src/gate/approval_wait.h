#pragma once

#include <optional>
#include <string>

#include "callgate/gate/admission_steps.h"
#include "callgate/gate/store_poller.h"

namespace callgate::gate {

class Exchange;

/// A call's wait for a person, from when it is known to need approval until it is sent or refused. It may put
/// the question to the call's own client.
class ApprovalWait final : StorePoller::Watcher {
 public:
  explicit ApprovalWait(Exchange& exchange);
  ~ApprovalWait();

  /// `request` has its call's parameters. The exchange may be resumed, and this destroyed, before it returns.
  void begin(const store::Approval& request, bool asks_client, bool takes_stream);
  /// A retry asks again, and two dialogs for one call would confuse. A late answer still counts.
  void withdraw_question();

 private:
  [[nodiscard]] const std::string& awaited_request() const override { return request_id_; }
  void on_poll(const store::Approval* request, bool answered) override;

  /// Proxies close a silent connection, and clients give up on a call that shows no progress.
  void keep_alive();

  static constexpr std::chrono::seconds kKeepAliveEvery{10};

  Exchange& exchange_;
  std::string session_;
  net::Clock::time_point deadline_;
  net::Timer timer_;
  net::Timer keep_alive_;
  std::string progress_token_;
  int progress_sent_ = 0;
  std::string request_id_;
  mcp::Id question_;
};

/// A client's answer to such a question, which no server is to see.
struct ClientAnswer {
  /// Nothing, if the message is not one.
  static std::optional<ClientAnswer> in(const mcp::Message& message, Exchange& exchange);

  /// Nothing, if it is forged or the dialog was dismissed.
  std::optional<store::Decide> decision;
};

}  // namespace callgate::gate
