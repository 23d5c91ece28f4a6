#include "callgate/gate/trial.h"

#include <fmt/core.h>

#include <algorithm>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/gate/marks.h"
#include "callgate/json/fingerprint.h"
#include "callgate/json/spans.h"
#include "callgate/json/writer.h"

namespace callgate::gate {
namespace {

using Status = store::Outcome::Status;

std::string digest_of(const ToolCall& call, const Party& party) {
  Buffer bytes;
  append(bytes, json::quote(party.server), json::quote(party.caller->id), json::quote(call.tool));
  // No arguments are the same call however they are written.
  if (call.args.size() > 0) json::append_fingerprint(bytes, call.args);
  return crypto::sha256(view(bytes));
}

/// The ticket that a call would spend, if it is a later round.
std::string ticket_of(const ToolCall& call, std::string_view digest) {
  if (call.request_state.is(json::Type::string))
    return Bill::ticket_key(digest, std::string(call.request_state.string()));
  return !call.request_state.given() && call.input_responses.given() ? Bill::ticket_key(digest, std::nullopt)
                                                                     : "";
}

}  // namespace

std::optional<store::Operation> Trial::decide(const ToolCall& call, Time now,
                                              std::vector<policy::Step>* steps) {
  if (stage_ == Stage::enforcing)
    to_mark_ = policy::marks_left(*policy_, as_seen_by_policy(*party_.caller), call.tool);
  if (!to_mark_.empty()) tool_ = text::excerpt(call.tool, 256);
  while (stage_ < Stage::marking) {
    if (auto operation = weigh(call, now, steps)) return operation;
    end_weighing();
  }
  if (stage_ == Stage::done) return std::nullopt;
  if (puts_.empty()) {
    puts_ =
        StoredMark::to_leave(to_mark_, *party_.caller, party_.server, tool_.empty() ? "resources" : tool_);
    std::reverse(puts_.begin(), puts_.end());
  }
  return puts_.back();
}

void Trial::settle_otherwise(std::optional<policy::Refusal> in_shadow,
                             const std::vector<const policy::File*>& marking) {
  shadow_refusal_ = std::move(in_shadow);
  for (const policy::File* file : marking) policy::add_marks(*file, file->resources.marks, to_mark_);
  stage_ = to_mark_.empty() ? Stage::done : Stage::marking;
}

void Trial::end_weighing() {
  if (stage_ == Stage::shadowing) {
    shadow_refusal_ = std::move(decision_.refusal);
    if (!shadow_refusal_ && !decision_.approvals.empty())
      shadow_refusal_ = {policy::Code::approval_pending, decision_.approvals.front()->name,
                         "It needs a person's approval."};
  } else {
    refusal_ = std::move(decision_.refusal);
  }
  attempts_ = 0;
  if (!refusal_ && stage_ == Stage::enforcing && has_shadow()) {
    stage_ = Stage::shadowing;
  } else {
    stage_ = refusal_ || to_mark_.empty() ? Stage::done : Stage::marking;
  }
}

std::optional<store::Operation> Trial::weigh(const ToolCall& call, Time now,
                                             std::vector<policy::Step>* steps) {
  const bool in_shadow = stage_ == Stage::shadowing;
  if (steps != nullptr)
    std::erase_if(*steps, [in_shadow](const policy::Step& step) { return step.file->shadow == in_shadow; });
  decision_ = policy::decide(*policy_,
                             {call.tool, call.args, as_seen_by_policy(*party_.caller), now, counts_,
                              marks_ ? *marks_ : std::span<const std::string>(), call.definition,
                              in_shadow ? policy::Mode::shadow : policy::Mode::enforced},
                             steps);
  awaits_marks_ = decision_.reads_marks && !marks_;
  if (awaits_marks_) return StoredMark::those_of(*party_.caller);
  if (has_spent_ticket_) decision_.charges.clear();
  const bool asks = !decision_.approvals.empty() && !in_shadow;
  const bool costs = !decision_.charges.empty() || asks;
  if (decision_.tests.empty() && !costs) return std::nullopt;

  tool_ = text::excerpt(call.tool, 256);
  store::Admit admit;
  admit.charges.reserve(decision_.charges.size());
  for (const policy::CounterTest& test : decision_.tests) {
    admit.tests.push_back({CounterKey::of(*test.counter, party_), test.least, test.most});
  }
  for (const policy::Charge& charge : decision_.charges) admit.charges.push_back(charge_for(charge, now));
  if (call.has_rounds && costs && !(in_shadow && has_offered_ticket_)) {
    has_offered_ticket_ = !in_shadow;
    digest_ = digest_of(call, party_);
    admit.ticket = ticket_of(call, digest_);
  }
  if (asks) admit.ask = ask_for(call, digest_.empty() ? digest_of(call, party_) : digest_);
  return admit;
}

store::Charge Trial::charge_for(const policy::Charge& charge, Time now) const {
  const policy::Counter& counter = *charge.limit->counter;
  store::Window window{counter.window.length};
  if (counter.window.calendar) {
    window.period = counter.zone.period(now, window.length);
    window.next_ends = counter.zone.period(window.period->ends, window.length).ends;
  }
  return {CounterKey::of(counter, party_),
          charge.amount,
          charge.limit->most(),
          window,
          charge.rule->name,
          counter.scope == policy::Scope::global ? "" : party_.caller->name};
}

bool Trial::hear(const store::Outcome& outcome) {
  if (awaits_marks_ || stage_ == Stage::marking) {
    hear_of_marks(outcome);
  } else {
    hear_of_admission(outcome);
  }
  return stage_ == Stage::done;
}

/// No mode of failure waives a mark, since one that is lost lets data out.
void Trial::hear_of_marks(const store::Outcome& outcome) {
  const bool was_reading = std::exchange(awaits_marks_, false);
  if (outcome.status != Status::done) {
    const policy::Refusal refusal{
        policy::Code::state_unavailable, "marks",
        "The caller's marks cannot be reached just now. Retry shortly, or tell the operator."};
    if (was_reading) {
      decision_ = {refusal};
      end_weighing();
      return;
    }
    const bool is_enforced =
        std::any_of(to_mark_.begin(), to_mark_.end(), std::mem_fn(&policy::Mark::is_enforced));
    (is_enforced ? refusal_ : shadow_refusal_) = refusal;
    stage_ = Stage::done;
  } else if (was_reading) {
    marks_.emplace();
    for (const store::Item& item : outcome.items) marks_->push_back(item.key);
    std::sort(marks_->begin(), marks_->end());
  } else {
    puts_.pop_back();
    if (puts_.empty()) stage_ = Stage::done;
  }
}

void Trial::hear_of_admission(const store::Outcome& outcome) {
  if (stage_ == Stage::enforcing)
    request_ = outcome.approvals.empty() ? std::nullopt : std::optional(outcome.approvals.front());
  has_spent_ticket_ = has_spent_ticket_ || outcome.status == Status::ticket_spent;
  switch (outcome.status) {
    case Status::not_approved:
    case Status::too_many_pending: refuse_unapproved(outcome); break;
    case Status::done:
    case Status::ticket_spent: write_bill(outcome); break;
    case Status::over_limit: refuse_over_limit(outcome); break;
    case Status::unavailable: refuse_unavailable(); break;
    case Status::test_failed:
      for (std::size_t i = 0; i < decision_.tests.size(); ++i) {
        const policy::Counter* counter = decision_.tests[i].counter;
        std::erase_if(counts_, [counter](const policy::Count& count) { return count.counter == counter; });
        counts_.push_back({counter, outcome.counts[i].value});
      }
      // The first attempts may do no more than learn the counts, one after another.
      if (++attempts_ < kMostAttempts + static_cast<int>(counts_.size())) return;
      refuse_unavailable();
  }
  end_weighing();
}

void Trial::write_bill(const store::Outcome& outcome) {
  if (decision_.charges.empty() && decision_.approvals.empty()) return;
  std::vector<Bill::Item> items;
  for (std::size_t i = 0; i < decision_.charges.size() && outcome.status == Status::done; ++i) {
    const policy::Charge& charge = decision_.charges[i];
    const Time opened = outcome.counts[decision_.tests.size() + i].opened;
    items.push_back(
        {{CounterKey::of(*charge.limit->counter, party_), charge.amount, opened}, charge.count_errors});
  }
  auto bill =
      std::make_shared<Bill>(std::move(items), request_ ? request_->id : "", digest_, outcome.round + 1);
  if (bill_) bill->add(*bill_);
  bill_ = std::move(bill);
}

/// The first limit gives the reason, and the last to reopen gives the time.
void Trial::refuse_over_limit(const store::Outcome& outcome) {
  const policy::Charge* first = nullptr;
  Duration wait{};
  for (std::size_t i = 0; i < decision_.charges.size(); ++i) {
    const policy::Charge& charge = decision_.charges[i];
    const store::Count& count = outcome.counts[decision_.tests.size() + i];
    if (count.value + charge.amount <= charge.limit->most()) continue;
    if (first == nullptr) first = &charge;
    wait = std::max(wait, count.ends - outcome.now);
  }
  decision_.refusal = policy::over_limit(tool_, first != nullptr ? *first : decision_.charges.front(), wait);
}

void Trial::refuse_unavailable() {
  // Only limits are waived. A condition on a counter may deny, and so may a person.
  if (terms_.fail_open && decision_.tests.empty() && decision_.approvals.empty()) {
    uncounted_ = true;
    return;
  }
  const policy::Rule* rule = decision_.approvals.empty() ? nullptr : decision_.approvals.front();
  if (rule == nullptr)
    rule = decision_.tests.empty() ? decision_.charges.front().rule : decision_.tests.front().rule;
  decision_.refusal = {
      policy::Code::state_unavailable, rule->name,
      fmt::format(
          "The limits or approvals of {} cannot be checked just now. Retry shortly, or tell the operator.",
          text::quote(tool_))};
}

}  // namespace callgate::gate
