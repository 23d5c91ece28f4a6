#pragma once

#include <memory>
#include <optional>
#include <string>

#include "approval_wait.h"
#include "callgate/gate/admission.h"
#include "observer.h"
#include "relay.h"
#include "reply_writer.h"
#include "session_tracker.h"
#include "suspension.h"
#include "tool_fetch.h"

namespace callgate::gate {

/// One message's way through the gate. It performs the actions of its Admission and feeds back the events,
/// until the message is answered here or handed to a Relay. However it goes, it leaves through finish().
class Exchange final : public net::Flow,
                       public Linked<Exchange>,
                       public std::enable_shared_from_this<Exchange>,
                       Admission::Context,
                       ToolFetch::Waiter,
                       audit::Recorder::Waiter {
 public:
  /// Without a sink, the reply is dropped.
  Exchange(Gate& owner, Request&& request, ClientSink* sink);

  /// It is for an exchange that no client keeps alive.
  void keep_until_finished();
  void start();
  void advance(Event event);
  /// Has the store carry this out before the client hears any more, as its next call may go to another
  /// process.
  void settle(std::optional<store::Operation> operation);
  void finish();

  // The gate calls these on each exchange that has not finished.
  void announce_new_list();
  void adopt_policy() { interrupt(nullptr); }
  void withdraw_access();
  void wind_down();
  /// The gate is being destroyed.
  void abandon();

  void pause() override;
  void resume() override;
  void cancel() override;

  [[nodiscard]] bool is_finished() const { return is_finished_; }
  [[nodiscard]] bool client_is_slow() const { return client_is_slow_; }
  [[nodiscard]] const identity::CallerPtr& caller() const { return caller_; }

  Gate& gate;
  Party party;
  MessageInfo info;
  ReplyWriter reply;
  SessionTracker session{gate, party, info};
  Observer observer{gate, party, info};
  Suspension suspension;

 private:
  /// What the admission may ask while it runs on another thread, as it was when that began.
  struct Snapshot {
    std::shared_ptr<const policy::Policy> policy;
    Terms terms;
    std::optional<policy::Refusal> pause;
    bool has_credentials = true;
    std::optional<policy::Refusal> credentials;
    std::optional<store::Outcome> outcome;
    json::Reader reader;
    std::optional<Event> event;
    Action action;
  };

  std::optional<mcp::Error> accept(const mcp::Message& message);
  void take_answer(ClientAnswer answer);
  void begin_admission();
  [[nodiscard]] bool is_costly();
  void resume_off_loop(Event event);
  /// If the admission still waits for a thread, runs `step` and then gives the admission its event anew.
  bool interrupt(void (Exchange::*step)());
  /// Puts off a member function while the admission is at work. False if it need not.
  bool defer(void (Exchange::*step)());

  void take(Action action);
  void perform(action::Wait& /*action*/) {}
  void perform(action::AskStore& action);
  void perform(action::FetchCredentials& action);
  void perform(action::FetchTools& action);
  void perform(action::AwaitApproval& action);
  void perform(action::Record& action);
  void perform(action::Forward& action);
  void perform(action::End& action);
  void perform(action::Refund& action);

  void on_tools(const ToolFetch::Result& result) override;
  void on_recorded(const std::string& error) override;
  [[gnu::cold]] void reject(const mcp::Error& error);
  [[gnu::cold]] void send_error(const mcp::Error& error);
  [[gnu::cold]] void refuse(const policy::Refusal& refusal, bool needs_record);

  Subject subject() override;
  std::shared_ptr<const policy::Policy> policy_in_force() override {
    return snapshot_ ? snapshot_->policy : gate.policy();
  }
  Time now() override { return wall_clock(); }
  std::string memory_key() override { return gate.context().process.store.session_keys().keys.front(); }
  std::optional<policy::Refusal> check_pause() override {
    return snapshot_ ? snapshot_->pause : gate.context().poller.check_pause(party);
  }
  bool look_up_credentials() override;
  std::optional<policy::Refusal> check_credentials() override;
  /// What stands in for a refusal for lack of a token, where that would not be understood.
  [[nodiscard]] std::optional<mcp::Error> error_for(const policy::Refusal& refusal) const;

  /// The message is parsed again if it is needed after a wait.
  const mcp::Message& message();
  void drop_message();
  /// The observer, once it knows what to say of the message.
  Observer& informed_observer();
  [[nodiscard]] const policy::Policy& judged_by() const;
  [[nodiscard]] store::Approval with_params(store::Approval request) const;

  /// It is here until it is forwarded.
  Request request_;
  identity::CallerPtr caller_;
  std::string address_;
  std::optional<std::string> client_session_;
  /// Its views are into the loop's reader, so it is dropped before control goes back to the loop.
  std::optional<mcp::Message> message_;
  Admission admission_{*this, party, gate.settings().terms};
  std::unique_ptr<Snapshot> snapshot_;
  /// The request gets these if they pass the check. Fetched credentials serve for one look-up only.
  CredentialsPtr credentials_;
  bool has_fetched_credentials_ = false;
  std::shared_ptr<ToolFetch> tool_fetch_;
  std::unique_ptr<action::FetchTools> wanted_tool_;
  std::unique_ptr<ApprovalWait> approval_wait_;
  std::unique_ptr<Relay> relay_;
  std::shared_ptr<Exchange> self_;
  /// Judging it would keep the loop from other calls for too long.
  bool is_costly_ = false;
  bool client_is_slow_ = false;
  bool is_finished_ = false;
};

}  // namespace callgate::gate
