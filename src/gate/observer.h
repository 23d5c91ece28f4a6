#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "callgate/gate/admission_steps.h"
#include "callgate/gate/gate.h"
#include "message_info.h"
#include "request_span.h"
#include "response_filter.h"

namespace callgate::gate {

/// Is told once of each of an exchange's decisions and of its ending, and writes the audit log, the metrics,
/// the span and the log.
class Observer {
 public:
  /// All of these must outlive it.
  Observer(Gate& gate, const Party& party, const MessageInfo& info)
      : context_(gate.context()), metrics_(gate.shared().metrics.get()), party_(party), info_(info) {}

  /// Begins a request's span, if it is traced.
  void on_arrival(const mcp::Message& message, const Headers& headers);
  /// Null unless the request is traced.
  [[nodiscard]] RequestSpan* span() const { return span_.get(); }
  void on_finish();

  /// Keeps what each record says of the message. It must come before the first decision.
  void describe(const mcp::Message& message, const Subject& subject, const Headers& headers,
                const policy::Policy& policy);
  [[nodiscard]] bool has_description() const { return !description_.written().empty(); }

  void on_refusal(const policy::Refusal& refusal, const policy::Policy& policy);
  void on_shadow_refusal(const policy::Refusal& refusal, const policy::Policy& policy);
  /// A result record is then owed. The waiter is told when this one is written.
  void on_admitted(const Verdict& verdict, const policy::Policy& policy, audit::Recorder::Waiter& waiter);
  void on_server_refusal(const ServerRefusal& refused, const policy::Policy& policy);
  /// A request for approval was made or decided.
  void on_approval(const store::Approval& request);
  /// Whether the server answered.
  void on_contact(bool answered);

  /// The result record that is owed, if any. It is then no longer this observer's to write.
  std::optional<OwedResult> take_owed() { return std::exchange(owed_, std::nullopt); }
  /// Each of these does nothing unless a record is `owed`.
  void on_response(const std::optional<OwedResult>& owed, std::string_view message,
                   const mcp::Outline& response, bool stays_charged = false);
  void on_ending(const std::optional<OwedResult>& owed, std::string_view ending,
                 const json::Members& more = {});

  /// The id of the latest decision.
  [[nodiscard]] const std::string& decision_id() const { return decision_id_; }
  /// The latest refusal was one of a flood, and is only counted.
  [[nodiscard]] bool is_summarised() const { return is_summarised_; }
  /// For the log: the tool or `a request`, the caller and the address.
  [[nodiscard]] std::string label() const;

 private:
  /// The id of the summary that counts it, if the caller has had too many records of refusals.
  std::optional<std::string> summarise(const policy::Refusal& refusal);
  // For these two, `refusal` is null for a message that is allowed.
  void count(const policy::Refusal* refusal, bool in_shadow, const policy::Policy& policy);
  json::Members& begin_decision(const policy::Refusal* refusal, bool in_shadow, const policy::Policy& policy);
  void log_shadow(const policy::Refusal& refusal) const;

  LoopContext& context_;
  metrics::ServerMetrics* metrics_;
  const Party& party_;
  const MessageInfo& info_;
  std::unique_ptr<RequestSpan> span_;
  json::Members description_;
  std::string decision_id_;
  net::Clock::time_point began_ = context_.loop.now();
  std::optional<OwedResult> owed_;
  bool is_summarised_ = false;
  /// What a person is asked about always has a record of its own.
  bool has_asked_ = false;
};

}  // namespace callgate::gate
