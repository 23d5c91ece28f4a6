#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "callgate/gate/admission_steps.h"
#include "callgate/gate/charge_attempt.h"

namespace callgate::gate {

/// One message's way to being forwarded or not, as a state machine without I/O. The proxy, `check`, `test`,
/// `replay` and the console all drive it:
///
///     tasks → credentials → tools → enforced files ⇄ approval → shadow files → marks → record → forward
///
/// Any event may come in any state, and one that means nothing there changes nothing.
class Admission {
 public:
  /// How often a call is decided anew because counters that its conditions read had moved.
  static constexpr std::size_t kMostAttempts = 8;

  /// What may change between two events, such as by a reload. It is asked afresh and never waits.
  class Context {
   public:
    /// The result lasts until resume() returns.
    virtual Subject subject() = 0;
    virtual std::shared_ptr<const policy::Policy> policy_in_force() = 0;
    virtual Time now() = 0;
    /// The secret that keys the codes of what callers have read, which all who share the store have.
    virtual std::string memory_key() = 0;
    virtual std::optional<policy::Refusal> check_pause() { return std::nullopt; }
    /// False if they must be fetched before they can be checked.
    virtual bool look_up_credentials() { return true; }
    virtual std::optional<policy::Refusal> check_credentials() { return std::nullopt; }

   protected:
    ~Context() = default;
  };

  /// All of these must outlive it. `steps` gets each enforced rule's part in the decision.
  Admission(Context& context, const Party& party, const Terms& terms,
            std::vector<policy::Step>* steps = nullptr)
      : context_(context), party_(party), terms_(&terms), steps_(steps) {}

  /// Later decisions use these terms.
  void adopt(const Terms& terms) { terms_ = &terms; }

  [[nodiscard]] Action resume(Event event);

  [[nodiscard]] bool awaits_approval() const { return std::holds_alternative<AwaitingApproval>(state_); }
  /// What the last rules to be weighed have found, or null if none has asked.
  [[nodiscard]] const provenance::Memory* memory() const { return judgement_.memory.get(); }
  /// The policy that it was last judged by, or null.
  [[nodiscard]] const policy::Policy* policy() const { return judgement_.policy.get(); }

 private:
  struct Idle {};
  struct ReadingTasks {
    std::set<std::string> named;
  };
  struct FetchingCredentials {};
  struct FetchingTools {};
  struct ReadingMarks {};
  struct ReadingMemory {
    /// The one that was asked for is last.
    std::vector<store::Get> parts;
    std::unique_ptr<provenance::Memory> memory;
  };
  struct Charging {
    ChargeAttempt attempt;
  };
  struct AwaitingApproval {
    policy::Refusal refusal;
  };
  struct LeavingMarks {
    /// The next is last.
    std::vector<store::Put> puts;
  };
  struct Recording {};
  /// It has ended, but the store may yet say that it has charged the call.
  struct Abandoned {
    ChargeAttempt attempt;
  };
  struct Ended {};
  using State =
      std::variant<Idle, ReadingTasks, FetchingCredentials, FetchingTools, ReadingMarks, ReadingMemory,
                   Charging, AwaitingApproval, LeavingMarks, Recording, Abandoned, Ended>;

  /// One pass through one policy. After any long wait the message is judged again from the start.
  struct Judgement {
    enum class Ticket : std::uint8_t { unused, offered, spent };

    std::shared_ptr<const policy::Policy> policy;
    /// The files that are being weighed.
    policy::Mode mode = policy::Mode::enforced;
    Ticket ticket = Ticket::unused;
    std::size_t attempts = 0;
    std::vector<policy::Count> counts;
    std::vector<policy::Mark> marks_to_leave;
    /// The tool that leaves them, or `resources` or `prompts`.
    std::string marked_by;
    policy::Redaction redaction;
    std::unique_ptr<Completion> completion;
    /// What the caller has read and used, once a rule has asked.
    std::unique_ptr<provenance::Memory> memory;
    std::unique_ptr<FollowedResult> followed;
    Verdict verdict;
  };

  // Each of these is given the state that has just been left, and enters the next.
  Action on(Idle& state, event::Start& event);
  Action on(ReadingTasks& state, event::StoreAnswered& event);
  Action on(FetchingCredentials& state, event::CredentialsFetched& event);
  Action on(FetchingTools& state, event::ToolsFetched& event);
  Action on(ReadingMarks& state, event::StoreAnswered& event);
  Action on(ReadingMemory& state, event::StoreAnswered& event);
  Action on(Charging& state, event::StoreAnswered& event);
  Action on(AwaitingApproval& state, event::Polled& event);
  Action on(AwaitingApproval& state, event::Deadline& event);
  Action on(LeavingMarks& state, event::StoreAnswered& event);
  Action on(Recording& state, event::Recorded& event);
  static Action on(Abandoned& state, event::StoreAnswered& event);
  template <typename AnyState>
  Action on(AnyState& state, event::Stop& event);
  template <typename AnyState, typename AnyEvent>
  Action on(AnyState& state, AnyEvent& event);

  Action judge();
  Action judge_call(const Subject& call);
  Action judge_other(const Subject& subject);
  Action weigh(const Subject& subject);
  [[nodiscard]] policy::Decision decide(const Subject& subject, Time now);
  [[nodiscard]] policy::ResourceFacts resource_facts() const;
  /// The files of the present mode have said this.
  Action conclude(std::optional<policy::Refusal> refusal);
  void follow(const Subject& subject, provenance::Trust trust);
  Action read_memory(const Subject& subject);
  Action leave_marks();
  Action put_next(LeavingMarks state);
  Action record();
  Action forward(const policy::Refusal* unrecorded);
  Action end(Ending ending, bool needs_record = true);

  [[nodiscard]] policy::Mode enforced() const {
    return terms_->enforces_shadow ? policy::Mode::either : policy::Mode::enforced;
  }
  [[nodiscard]] std::vector<const policy::File*> files(policy::Mode mode) const {
    return party_.files(*judgement_.policy, mode);
  }

  Context& context_;
  const Party& party_;
  const Terms* terms_;
  std::vector<policy::Step>* steps_;
  State state_;
  Judgement judgement_;
  Reservation reservation_;
  std::optional<event::ToolsFetched> tools_;
};

}  // namespace callgate::gate
