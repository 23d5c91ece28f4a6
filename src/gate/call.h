#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/gate/gate.h"
#include "callgate/gate/trial.h"
#include "callgate/policy/sections.h"
#include "inspector.h"
#include "outbox.h"
#include "redactor.h"
#include "tool_fetch.h"

namespace callgate::gate {

/// One exchange's way through the gate. call_request.cpp has the way up: read, identify, decide, forward.
/// call_reply.cpp has the way back, call_charge.cpp the dealings with the store, call_hold.cpp the wait for
/// approval, call_caller.cpp what belongs to a caller, call_guards.cpp what a policy says beyond tool calls,
/// and call_audit.cpp the records. However it goes, it leaves through finish().
class Call final : public net::Flow,
                   public Linked<Call>,
                   public std::enable_shared_from_this<Call>,
                   UpstreamSink,
                   Inspector::Owner,
                   audit::Recorder::Waiter {
 public:
  /// Without a sink, the reply is dropped.
  Call(Gate& gate, ClientSink* sink);

  /// For one that no client holds: it lives until it is finished.
  void keep_itself();
  void start(Request&& request);
  void announce_new_list();
  void end_if_endless();
  void abandon();
  void disconnect();
  [[nodiscard]] const identity::Caller& caller() const { return *caller_; }

  [[nodiscard]] const std::string& awaited_request() const { return hold_->refusal.approval_id; }
  /// `request` is the one that it waits for, or null. If the store `was_asked` for it, null means that it is
  /// gone.
  void on_look(const store::Approval* request, bool was_asked);
  void end_hold();

  void pause() override;
  void resume() override;
  void cancel() override;

 private:
  /// Of a call that needs approval, from when that is known until it is sent or refused.
  struct Hold {
    explicit Hold(Call& call)
        : until(call.loop_context().loop.now() + call.settings().hold),
          seat{{}, &call},
          timer(call.loop_context().loop, [&call] { call.shared_from_this()->end_hold(); }) {}

    net::Clock::time_point until;
    std::shared_ptr<PendingRequest> request_entry = std::make_shared<PendingRequest>();
    /// What the agent is told if nobody decides.
    policy::Refusal refusal{};
    mcp::Id question;
    HeldCall seat;
    net::Timer timer;
  };

  // Each phase returns false if it has answered the client itself, or will go on when the store has answered.
  bool read(const mcp::Message& message);
  bool identify();
  bool decide(const mcp::Message& message);
  void try_call(const mcp::Message& message, Trial&& trial);
  void try_again();
  [[nodiscard]] Trial new_trial() const;
  [[nodiscard]] bool can_be_asked(const mcp::Message& message) const;

  bool track_request(const mcp::Message& message);
  void note_call(const mcp::Message& message);
  void forward();

  [[nodiscard]] std::vector<const policy::File*> files(policy::Mode mode) const;
  [[nodiscard]] bool is_guarded() const;
  bool admit_other(const mcp::Message& message);
  bool refuse_other(const policy::Refusal& refusal);
  [[nodiscard]] std::string catalog_holder() const;
  policy::Definition note_definition(std::string_view name, std::string_view entry);
  bool know_definition(const mcp::Message& message);
  void on_fetched(const std::string& tool, const ToolFetch::Result& result);
  void prepare_screen(Expectation& expected);
  Inspector::Screened screen(std::string_view message, const mcp::Outline& outline, bool ours) override;

  bool attach_credentials();
  bool count_session();
  void note_new_session(const std::string& session);
  void leave_session();
  [[nodiscard]] std::string task_collection() const;
  bool check_tasks(const mcp::Message& message);
  void on_tasks(const std::set<std::string>& named, const store::Outcome& outcome);
  void claim_task(const mcp::Outline& response);

  void on_admission(const store::Outcome& outcome);
  void settle(std::optional<store::Operation> operation);
  void settle_unsent();
  void end_cancelled();

  [[nodiscard]] std::string hold_key() const;
  [[nodiscard]] std::string answerer() const;
  void prepare_hold();
  [[nodiscard]] store::Approval with_params(store::Approval request) const;
  void announce(const store::Approval& request);
  [[gnu::cold]] void hold(const Trial& trial);
  void drop_hold();
  void withdraw_question();
  bool take_answer(const mcp::Message& message);

  void describe_for_audit(const mcp::Message& message);
  void note_target(std::string_view section, std::string_view target);
  /// `refusal` is null for a call that is allowed.
  json::Members& begin_decision(const policy::Refusal* refusal, bool in_shadow);
  void record_shadow(const policy::Refusal& refusal);
  /// `uri` is of a resource in a result, or empty.
  void record_server_refusal(std::string_view method, std::string_view uri, const policy::Refusal& refusal,
                             bool in_shadow);
  void record_screening(const Redactor& screen, bool in_shadow);
  void log_shadow(const policy::Refusal& refusal) const;
  void record_decision(const policy::Refusal& refusal);
  void pass(const Trial& trial);
  void on_recorded(const std::string& error) override;
  void record_result(std::string_view decision, net::Clock::time_point began, const mcp::Outline* response,
                     std::string_view otherwise);

  [[gnu::cold]] bool reject(const mcp::Error& error);
  [[gnu::cold]] bool refuse(const policy::Refusal& refusal);
  /// Like refuse(), for a decision that has its record.
  void tell(const policy::Refusal& refusal);
  void tell_server_to_stop();

  void on_head(ReplyHead head) override;
  void on_piece(std::string_view piece) override;
  void on_message(std::string_view rest, const mcp::EventFields& fields) override;
  void on_comment(std::string_view comment) override;
  void on_end() override;
  void on_failure(const Failure& failure) override;

  void before_response(const mcp::Outline& outline, bool ours) override;
  void on_server_message(const mcp::Outline& outline) override;
  std::optional<std::string> filter_list(std::string_view response, const mcp::ListKind& kind) override;
  void on_bad_reply(const Failure& failure) override { on_failure(failure); }

  [[gnu::cold]] void fail(const Failure& failure);
  bool translate_session(ReplyHead& head);
  bool answer_for_lost_stream(const Failure& failure);
  void send_list_news();
  void heard_from_server();
  void on_silence();
  void untrack_request();
  void detach();
  void finish();

  [[nodiscard]] bool is_endless() const {
    return verb_ == Verb::listen || method_ == mcp::Method::subscriptions_listen;
  }
  [[nodiscard]] bool is_cancelled() const {
    return (request_entry_ && request_entry_->cancelled) || (hold_ && hold_->request_entry->cancelled);
  }
  [[nodiscard]] bool is_resumable() const { return !stateless_ && !inspector_.last_event().empty(); }
  /// The one that it was judged by, or else the one in force.
  [[nodiscard]] const policy::Policy& policy() const { return policy_ ? *policy_ : *gate_.policy_; }
  [[nodiscard]] LoopContext& loop_context() const { return gate_.loop_context_; }
  [[nodiscard]] RequestTable& requests() const { return gate_.shared_.requests; }
  [[nodiscard]] metrics::ServerMetrics* metrics() const { return gate_.shared_.metrics.get(); }
  [[nodiscard]] const Settings& settings() const { return gate_.settings_; }

  Gate& gate_;

  Outbox outbox_;
  Inspector inspector_;
  /// Until it is forwarded.
  Request request_;
  net::FlowPtr upstream_;
  std::shared_ptr<Call> self_;

  Verb verb_ = Verb::post;
  mcp::Kind kind_ = mcp::Kind::notification;
  mcp::Method method_ = mcp::Method::other;
  mcp::Id id_;
  std::string tool_;
  bool stateless_ = false;
  bool is_task_ = false;
  identity::CallerPtr caller_;
  std::string address_;
  std::string client_session_;
  identity::Session session_;
  /// What it is counted under among its caller's sessions, or empty.
  std::string ledger_key_;
  std::set<std::string> own_tasks_;
  std::string resumes_from_;
  /// The client's, less those that describe this message. A cancellation in its name needs them.
  Headers session_headers_;
  std::shared_ptr<const policy::Policy> policy_;
  std::shared_ptr<PendingRequest> request_entry_;
  /// While the store is being asked.
  std::unique_ptr<Trial> trial_;
  std::shared_ptr<const Bill> bill_;
  std::unique_ptr<Hold> hold_;
  std::unique_ptr<ToolFetch> fetch_;
  std::optional<policy::Definition> definition_;
  /// The hashes of the tools in the list that is being read.
  std::map<std::string, std::string> listed_;
  /// Of its own answer.
  policy::Redaction redaction_;
  mcp::Lists asked_list_;
  /// What each of its decision records says of it.
  json::Members described_;
  std::string decision_id_;
  /// How it would be said to have ended if it did now. Empty unless a `result` record is owed.
  std::string_view ending_;

  net::Timer silence_;
  net::Clock::time_point began_;
  int status_ = 0;
  bool has_fetched_ = false;
  bool reads_resource_ = false;
  bool is_about_tasks_ = false;
  bool wants_list_news_ = false;
  bool has_list_news_ = false;
  bool acknowledged_ = false;
  bool server_asked_ = false;
  bool can_elicit_ = false;
  /// It is a stream that lasts no longer than the token that opened it.
  bool ends_with_token_ = false;
  bool forwarded_ = false;
  bool paused_ = false;
  bool finished_ = false;
};

}  // namespace callgate::gate
