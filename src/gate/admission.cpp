#include "callgate/gate/admission.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/approval/reasons.h"
#include "callgate/base/unicode.h"
#include "callgate/gate/marks.h"
#include "callgate/json/spans.h"
#include "callgate/secrets/detector.h"

namespace callgate::gate {
namespace {

using policy::Code;
using policy::Mode;
using Status = store::Outcome::Status;

/// No mode of failure waives a mark, since one that is lost lets data out.
policy::Refusal marks_unavailable() {
  return {Code::state_unavailable, "marks",
          "The caller's marks cannot be reached just now. Retry shortly, or tell the operator."};
}

policy::Refusal carries_mask() {
  return {.code = Code::denied,
          .rule = "redact",
          .message =
              fmt::format("The arguments contain {}, which stands for a secret that was kept from you. Sent "
                          "back, it would replace the real value. Change only the parts that have no mask, "
                          "or ask the user to make the change.",
                          secrets::kMask),
          .by_gate = true};
}

}  // namespace

/// Only a charge has to be waited for. Any other answer of the store's may come too late to no harm.
template <typename AnyState>
Action Admission::on(AnyState& state, event::Stop& event) {
  if constexpr (std::is_same_v<AnyState, Abandoned> || std::is_same_v<AnyState, Ended>) {
    state_ = std::move(state);
    return action::Wait();
  } else {
    if constexpr (std::is_same_v<AnyState, Charging>) state_ = Abandoned{std::move(state.attempt)};
    return end(std::move(event.ending));
  }
}

template <typename AnyState, typename AnyEvent>
Action Admission::on(AnyState& state, AnyEvent& /*event*/) {
  state_ = std::move(state);
  return action::Wait();
}

/// The state is Ended unless a handler enters another, so no way out can leave it ready to forward.
Action Admission::resume(Event event) {
  State left = std::exchange(state_, Ended());
  return std::visit([this](auto& state, auto& each) { return this->on(state, each); }, left, event);
}

Action Admission::on(Idle& /*state*/, event::Start& event) {
  if (!event.tasks) return judge();
  state_ = ReadingTasks{std::move(event.tasks->named)};
  return action::AskStore{std::move(event.tasks->get)};
}

Action Admission::on(ReadingTasks& state, event::StoreAnswered& event) {
  if (event.outcome.status != Status::done) {
    return end(policy::Refusal{Code::state_unavailable, "tasks",
                               "Tasks cannot be looked up just now. Retry shortly, or tell the operator."});
  }
  std::set<std::string> own;
  for (const store::Item& item : event.outcome.items) own.insert(item.key);
  if (std::ranges::includes(own, state.named)) return judge();
  return end(mcp::Error{200, mcp::kInvalidParams, "the task is unknown"});
}

Action Admission::on(FetchingCredentials& /*state*/, event::CredentialsFetched& /*event*/) {
  return judge();
}

Action Admission::judge() {
  if (!context_.look_up_credentials()) {
    state_ = FetchingCredentials();
    return action::FetchCredentials();
  }
  judgement_ = {.policy = context_.policy_in_force(), .mode = enforced()};
  judgement_.verdict.has_shadow = !terms_->enforces_shadow && party_.has_shadow(*judgement_.policy);
  const Subject subject = context_.subject();
  auto obstacle = context_.check_credentials();
  if (!obstacle && subject.reaches_data()) obstacle = context_.check_pause();
  if (obstacle) return end(std::move(*obstacle));
  if (party_.has_guards(*judgement_.policy)) judgement_.redaction = subject.redaction_by(files(enforced()));
  return subject.kind == Subject::Kind::call ? judge_call(subject) : judge_other(subject);
}

Action Admission::judge_other(const Subject& subject) {
  if (subject.kind == Subject::Kind::none) return forward(nullptr);
  // Only the server's list of tools says whose a page is.
  if (!tools_ && subject.uris.size() == 1 && policy::is_page(subject.uris.front())) {
    const auto refusal = subject.refusal_by(files(Mode::either), resource_facts());
    if (refusal && refusal->code == Code::not_listed) {
      state_ = FetchingTools();
      return action::FetchTools{std::string(subject.uris.front()), true};
    }
  }
  if (subject.reaches_data()) {
    auto trust = provenance::Trust::trusted;
    for (const policy::File* file : files(Mode::either)) {
      policy::add_marks(*file, (file->*subject.section()).marks, judgement_.marks_to_leave);
      trust = std::max(trust, (file->*subject.section()).results);
    }
    judgement_.marked_by = subject.uris.empty() ? "prompts" : "resources";
    follow(subject, trust);
    return weigh(subject);
  }
  if (auto refusal = subject.refusal_by(files(enforced()), resource_facts())) return end(std::move(*refusal));
  if (subject.completion.given() && !subject.uris.empty())
    judgement_.completion = std::make_unique<Completion>(subject.uris.front(), subject.completion);
  auto& in_shadow = judgement_.verdict.in_shadow;
  in_shadow = subject.refusal_by(files(Mode::shadow), resource_facts());
  return forward(in_shadow ? &*in_shadow : nullptr);
}

policy::ResourceFacts Admission::resource_facts() const {
  policy::ResourceFacts facts{.caller = party_.as_seen_by_policy(), .follow_links = &terms_->follow_links};
  if (tools_ && tools_->definition) facts.page_of = tools_->definition->page_of;
  if (tools_ && !tools_->definition && tools_->failure.empty()) facts.page_of.reset();
  return facts;
}

Action Admission::judge_call(const Subject& call) {
  const policy::Policy& policy = *judgement_.policy;
  const policy::Caller caller = party_.as_seen_by_policy();
  // A call that is refused anyway costs the server nothing.
  if (!tools_ && party_.has_guards(policy) && policy::needs_definition(files(Mode::either), call.tool) &&
      policy::is_visible(policy, call.tool, caller)) {
    state_ = FetchingTools();
    return action::FetchTools{std::string(call.tool)};
  }
  if (tools_ && !tools_->failure.empty() && policy::needs_definition(files(enforced()), call.tool)) {
    return end(policy::Refusal{
        Code::state_unavailable, "tools/list",
        fmt::format(
            "The policy needs the server's list of tools, and {}. Retry shortly, or tell the operator.",
            tools_->failure)});
  }
  const bool may_have_masks = terms_->masks_elsewhere || party_.has(&policy::Policy::redacts, policy);
  if (may_have_masks && !terms_->has_recorded_arguments && secrets::holds_mask(call.args) &&
      policy::is_visible(policy, call.tool, caller))
    return end(carries_mask());
  judgement_.marks_to_leave = policy::marks_left(policy, caller, call.tool);
  if (!judgement_.marks_to_leave.empty()) {
    judgement_.marked_by = text::excerpt(call.tool, 256);
    follow(call, policy::trust_in(policy, caller, call.tool));
  }

  return weigh(call);
}

void Admission::follow(const Subject& subject, provenance::Trust trust) {
  if (trust == provenance::Trust::trusted) return;
  const Duration life =
      std::ranges::find(judgement_.marks_to_leave, policy::kUntrustedMark, &policy::Mark::name)->life;
  judgement_.followed = std::make_unique<FollowedResult>(
      trust, context_.memory_key(), party_, judgement_.marked_by, subject.args, context_.now(), life);
}

Action Admission::on(FetchingTools& /*state*/, event::ToolsFetched& event) {
  tools_ = std::move(event);
  return judge();
}

policy::Decision Admission::decide(const Subject& subject, Time now) {
  const auto& marks = judgement_.verdict.marks;
  const policy::Call call{subject.tool,
                          subject.args,
                          party_.as_seen_by_policy(),
                          now,
                          judgement_.counts,
                          marks ? *marks : std::span<const std::string>(),
                          tools_ && tools_->definition ? &*tools_->definition : nullptr,
                          judgement_.mode,
                          &terms_->follow_links,
                          judgement_.memory.get(),
                          terms_->unknowns};
  if (judgement_.memory) judgement_.memory->restart();
  if (subject.kind != Subject::Kind::call) {
    auto refusal = subject.refusal_by(files(judgement_.mode), resource_facts());
    return refusal ? policy::Decision{std::move(refusal)}
                   : policy::judge_conditions(files(judgement_.mode), subject.section(), call);
  }
  auto* steps = judgement_.mode == Mode::shadow ? nullptr : steps_;
  if (steps != nullptr) steps->clear();
  return policy::decide(*judgement_.policy, call, steps);
}

Action Admission::weigh(const Subject& subject) {
  const bool in_shadow = judgement_.mode == Mode::shadow;
  const Time now = context_.now();
  policy::Decision decision = decide(subject, now);
  if (decision.reads_marks && !judgement_.verdict.marks) {
    state_ = ReadingMarks();
    return action::AskStore{StoredMark::those_of(*party_.caller)};
  }
  if (decision.reads_memory && !judgement_.memory) return read_memory(subject);
  if (judgement_.ticket == Judgement::Ticket::spent) decision.charges.clear();
  // Files in shadow mode ask nobody.
  if (in_shadow && !decision.approvals.empty()) {
    const policy::Rule& rule = *std::exchange(decision.approvals, {}).front();
    decision.refusal =
        policy::Refusal{Code::approval_pending, rule.name, "It needs a person's approval."}.at(rule);
  }
  if (decision.tests.empty() && decision.charges.empty() && decision.approvals.empty())
    return conclude(std::move(decision.refusal));
  ChargeAttempt& attempt = state_.emplace<Charging>(ChargeAttempt(std::move(decision))).attempt;
  if (judgement_.memory) attempt.explain(approval::stored_reasons(judgement_.memory->suspects, subject.args));
  return action::AskStore{
      attempt.request(subject, party_, *terms_, now, judgement_.ticket == Judgement::Ticket::unused)};
}

Action Admission::on(ReadingMarks& /*state*/, event::StoreAnswered& event) {
  if (event.outcome.status != Status::done) return conclude(marks_unavailable());
  auto& marks = judgement_.verdict.marks.emplace();
  for (const store::Item& item : event.outcome.items) marks.push_back(item.key);
  std::ranges::sort(marks);
  return weigh(context_.subject());
}

Action Admission::read_memory(const Subject& subject) {
  ReadingMemory& state = state_.emplace<ReadingMemory>(
      StoredMemory::parts_of(*party_.caller),
      std::make_unique<provenance::Memory>(provenance::Coder(context_.memory_key(), party_.caller->id),
                                           json::quote(party_.server) + json::quote(subject.tool)));
  return action::AskStore{state.parts.back()};
}

Action Admission::on(ReadingMemory& state, event::StoreAnswered& event) {
  if (event.outcome.status != Status::done) return conclude(marks_unavailable());
  const bool has_results = state.parts.size() == StoredMemory::kParts;
  for (const store::Item& item : event.outcome.items) {
    if (has_results) {
      state.memory->add_result(item.value);
    } else {
      state.memory->add_code(item.key);
    }
  }
  state.parts.pop_back();
  if (!state.parts.empty())
    return action::AskStore{state_.emplace<ReadingMemory>(std::move(state)).parts.back()};
  judgement_.verdict.is_exposed = state.memory->is_exposed();
  judgement_.memory = std::move(state.memory);
  return weigh(context_.subject());
}

Action Admission::on(Charging& state, event::StoreAnswered& event) {
  const store::Outcome& outcome = event.outcome;
  ChargeAttempt& attempt = state.attempt;
  Verdict& verdict = judgement_.verdict;
  reservation_.add(attempt.reserve(outcome));
  if (auto paused = context_.check_pause()) return end(std::move(*paused));
  if (outcome.status == Status::test_failed) {
    attempt.learn_counts(outcome, judgement_.counts);
    // The first attempts may do no more than learn the counts, one after another.
    if (++judgement_.attempts < kMostAttempts + judgement_.counts.size()) return weigh(context_.subject());
  }
  if (attempt.offered_ticket())
    judgement_.ticket =
        outcome.status == Status::ticket_spent ? Judgement::Ticket::spent : Judgement::Ticket::offered;
  if (!outcome.approvals.empty()) verdict.approval = outcome.approvals.front();
  auto refusal = attempt.refusal(outcome, *terms_);
  verdict.is_uncounted |= outcome.status == Status::unavailable && !refusal;
  if (outcome.status != Status::not_approved || refusal->code != Code::approval_pending)
    return conclude(std::move(refusal));
  return action::AwaitApproval{&state_.emplace<AwaitingApproval>(std::move(*refusal)).refusal,
                               &*verdict.approval, attempt.may_ask_client(*party_.caller)};
}

Action Admission::on(Abandoned& state, event::StoreAnswered& event) {
  return action::Refund{state.attempt.reserve(event.outcome)};
}

Action Admission::on(AwaitingApproval& state, event::Polled& event) {
  using Request = event::Polled::Request;
  if (auto paused = context_.check_pause()) return end(std::move(*paused));
  if (event.request == Request::decided) {
    // The tool may have changed meanwhile.
    tools_.reset();
    return judge();
  }
  if (event.request == Request::expired) {
    state.refusal.code = Code::approval_denied;
    state.refusal.message =
        "The request for approval expired before anyone approved it. Sending the call again makes a new one.";
    return end(std::move(state.refusal));
  }
  state_ = std::move(state);
  return action::Wait();
}

Action Admission::on(AwaitingApproval& state, event::Deadline& /*event*/) {
  return end(std::move(state.refusal), false);
}

Action Admission::conclude(std::optional<policy::Refusal> refusal) {
  if (judgement_.mode == Mode::shadow) {
    judgement_.verdict.in_shadow = std::move(refusal);
    return leave_marks();
  }
  if (refusal) return end(std::move(*refusal));
  if (!judgement_.verdict.has_shadow) return leave_marks();
  judgement_.mode = Mode::shadow;
  judgement_.attempts = 0;
  return weigh(context_.subject());
}

Action Admission::leave_marks() {
  auto puts =
      StoredMark::to_leave(judgement_.marks_to_leave, *party_.caller, party_.server, judgement_.marked_by);
  if (judgement_.memory)
    std::ranges::move(StoredMemory::to_keep(judgement_.memory->used, *party_.caller),
                      std::back_inserter(puts));
  if (judgement_.followed && judgement_.memory) judgement_.followed->note_opened(judgement_.memory->opened);
  if (judgement_.followed) puts.push_back(judgement_.followed->as_unread());
  std::ranges::reverse(puts);
  return put_next({std::move(puts)});
}

Action Admission::put_next(LeavingMarks state) {
  if (state.puts.empty()) return record();
  store::Put next = std::move(state.puts.back());
  state.puts.pop_back();
  state_ = std::move(state);
  return action::AskStore{std::move(next)};
}

Action Admission::on(LeavingMarks& state, event::StoreAnswered& event) {
  if (event.outcome.status == Status::done) return put_next(std::move(state));
  const auto& marks = judgement_.marks_to_leave;
  if (std::ranges::any_of(marks, &policy::Mark::is_enforced)) return end(marks_unavailable());
  // A destination that is not kept only makes a later call ask.
  if (!marks.empty()) judgement_.verdict.in_shadow = marks_unavailable();
  return record();
}

Action Admission::record() {
  if (auto paused = context_.check_pause()) return end(std::move(*paused));
  state_ = Recording();
  return action::Record{&judgement_.verdict};
}

Action Admission::on(Recording& /*state*/, event::Recorded& event) {
  if (event.is_written) return forward(nullptr);
  return end(
      policy::Refusal{
          Code::state_unavailable, "audit",
          "The audit log cannot be written, so no call is sent. Tell the operator, whose /readyz says why."},
      false);
}

Action Admission::forward(const policy::Refusal* unrecorded) {
  return action::Forward{Admitted(),
                         std::move(reservation_),
                         {std::move(judgement_.policy), std::move(judgement_.redaction),
                          std::move(judgement_.completion), std::move(judgement_.followed)},
                         unrecorded};
}

Action Admission::end(Ending ending, bool needs_record) {
  return action::End{std::move(ending), std::move(reservation_), needs_record};
}

}  // namespace callgate::gate
