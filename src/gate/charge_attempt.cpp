#include "callgate/gate/charge_attempt.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/gate/counter_key.h"
#include "callgate/json/fingerprint.h"
#include "callgate/json/repair.h"
#include "callgate/json/writer.h"

namespace callgate::gate {
namespace {

using policy::Code;
using Status = store::Outcome::Status;

std::string digest_of(const Subject& call, const Party& party) {
  Buffer bytes;
  append(bytes, json::quote(party.server), json::quote(party.caller->id), json::quote(call.tool));
  // No arguments are the same call however they are written.
  if (call.args.size() > 0) json::append_fingerprint(bytes, call.args);
  return crypto::sha256(view(bytes));
}

store::Charge charge_for(const policy::Charge& charge, const Party& party, Time now) {
  const policy::Counter& counter = *charge.limit->counter;
  store::Window window{counter.window.length};
  if (counter.window.calendar) {
    window.period = counter.zone.period(now, window.length);
    window.next_ends = counter.zone.period(window.period->ends, window.length).ends;
  }
  return {CounterKey::of(counter, party),
          charge.amount,
          charge.limit->most(),
          window,
          charge.rule->name,
          counter.scope == policy::Scope::global ? "" : party.caller->name};
}

}  // namespace

store::Admit ChargeAttempt::request(const Subject& call, const Party& party, const Terms& terms, Time now,
                                    bool offers_ticket) {
  tool_ = text::excerpt(call.tool, 256);
  store::Admit admit;
  for (const policy::CounterTest& test : decision_.tests)
    admit.tests.push_back(
        {CounterKey::of(*test.counter, party), test.least, test.most, test.counter->window.length});
  for (const policy::Charge& charge : decision_.charges) {
    admit.charges.push_back(charge_for(charge, party, now));
    charges_.push_back({{admit.charges.back().key, charge.amount}, charge.count_errors});
  }
  if (offers_ticket && call.has_rounds && !(charges_.empty() && decision_.approvals.empty())) {
    digest_ = digest_of(call, party);
    if (call.request_state.is(json::Type::string)) {
      admit.ticket = Reservation::ticket_key(digest_, std::string(call.request_state.string()));
    } else if (!call.request_state.given() && call.input_responses.given()) {
      admit.ticket = Reservation::ticket_key(digest_, std::nullopt);
    }
  }
  if (!decision_.approvals.empty()) admit.ask = ask_for(call, party, terms);
  return admit;
}

bool ChargeAttempt::may_ask_client(const identity::Caller& caller) const {
  return std::ranges::all_of(decision_.approvals, [&](const policy::Rule* rule) {
    return rule->asks_client && (rule->approvers.empty() || text::overlap(rule->approvers, caller.roles));
  });
}

store::Ask ChargeAttempt::ask_for(const Subject& call, const Party& party, const Terms& terms) {
  constexpr std::size_t kIdBytes = 8;
  Duration life = Duration::max();
  std::vector<std::string> roles;
  for (const policy::Rule* rule : decision_.approvals) {
    life = std::min(life, rule->approval_timeout);
    if (!rule->approvers.empty()) roles.push_back(json::list(rule->approvers, json::quote));
  }
  const std::string approvers = text::join(roles, ",");

  // Who may decide is part of the key, so that what was approved under a laxer policy is asked again.
  Buffer key;
  append(key, digest_of(call, party), approvers, may_ask_client(*party.caller) ? "client" : "queue");
  json::append_fingerprint(key, call.request_state);
  json::append_fingerprint(key, call.input_responses);
  const auto params = json::find_span(call.text, {"params"});
  for (const std::string_view part : {"arguments", "requestState", "inputResponses"}) {
    const auto spelt = json::spell_out(json::find_span(params, {part}));
    json::append_fingerprint(key, spelt ? json::parse(*spelt).value() : json::Value());
  }
  json::Members about;
  about.text("server", party.server).text("caller", party.caller->name).text("address", party.address);
  about.text("caller_id", party.caller->id).text("tool", tool_);
  const policy::Rule& first = *decision_.approvals.front();
  about.text("rule", text::excerpt(first.name, 1024)).text("place", first.file->where(first.place));
  if (first.file->is_of_grant) about.flag("by_grant", true);
  if (!reasons_.empty()) about.raw("why", reasons_);
  too_large_to_show_ = params.size() > terms.largest_request;
  return {.key = crypto::to_hex(crypto::sha256(view(key))),
          .owner = party.caller->id,
          .most_pending = too_large_to_show_ ? 0 : static_cast<std::int64_t>(terms.most_pending),
          .id = crypto::to_hex(crypto::random_bytes(kIdBytes)),
          .life = life,
          .about = about.raw("approvers", "[" + approvers + "]").object(),
          .params = std::string(too_large_to_show_ ? "" : params)};
}

Reservation ChargeAttempt::reserve(const store::Outcome& outcome) {
  if (outcome.status == Status::ticket_spent)
    return Reservation({.digest = digest_, .round = outcome.round + 1});
  if (outcome.status != Status::done || (charges_.empty() && outcome.approvals.empty())) return {};
  for (std::size_t i = 0; i < charges_.size(); ++i)
    charges_[i].refund.opened = outcome.counts[decision_.tests.size() + i].opened;
  return Reservation({std::exchange(charges_, {}),
                      outcome.approvals.empty() ? "" : outcome.approvals.front().id, digest_, 1});
}

void ChargeAttempt::learn_counts(const store::Outcome& outcome, std::vector<policy::Count>& counts) const {
  for (std::size_t i = 0; i < decision_.tests.size(); ++i) {
    const policy::Counter* counter = decision_.tests[i].counter;
    std::erase_if(counts, [counter](const policy::Count& count) { return count.counter == counter; });
    counts.push_back({counter, outcome.counts[i].value});
  }
}

std::optional<policy::Refusal> ChargeAttempt::refusal(const store::Outcome& outcome,
                                                      const Terms& terms) const {
  switch (outcome.status) {
    case Status::done:
    case Status::ticket_spent: return decision_.refusal;
    case Status::over_limit: return over_limit(outcome);
    case Status::not_approved: return unapproved(outcome.approvals.front());
    case Status::too_many_pending: return not_queued(terms);
    case Status::test_failed:
    case Status::unavailable: break;
  }
  return unavailable(terms);
}

/// The first limit gives the reason, and the last to reopen gives the time.
policy::Refusal ChargeAttempt::over_limit(const store::Outcome& outcome) const {
  const policy::Charge* first = nullptr;
  Duration wait{};
  for (std::size_t i = 0; i < decision_.charges.size(); ++i) {
    const policy::Charge& charge = decision_.charges[i];
    const store::Count& count = outcome.counts[decision_.tests.size() + i];
    if (count.value + charge.amount <= charge.limit->most()) continue;
    if (first == nullptr) first = &charge;
    wait = std::max(wait, count.ends - outcome.now);
  }
  return policy::over_limit(tool_, first != nullptr ? *first : decision_.charges.front(), wait);
}

policy::Refusal ChargeAttempt::unapproved(const store::Approval& request) const {
  const policy::Rule& rule = *decision_.approvals.front();
  if (request.state == store::Approval::State::denied) {
    return policy::Refusal{
        .code = Code::approval_denied,
        .rule = rule.name,
        .message = "A person refused this call" + (request.note.empty() ? "." : ": " + request.note),
        .approval_id = request.id}
        .at(rule);
  }
  return policy::Refusal{
      .code = Code::approval_pending,
      .rule = rule.name,
      .message = fmt::format("{}{}{} needs a person's approval, which request {} has yet to get. Tell the "
                             "user, and send the very same call again later.",
                             rule.message, rule.message.empty() ? "" : "\n", text::quote(tool_), request.id),
      .approval_id = request.id}
      .at(rule);
}

policy::Refusal ChargeAttempt::not_queued(const Terms& terms) const {
  const std::string obstacle =
      too_large_to_show_
          ? fmt::format("this call is too large to show them. Keep it under {}.",
                        format_size(terms.largest_request))
          : fmt::format("{} of your calls are waiting for one already. Retry when they are decided.",
                        terms.most_pending);
  return {.code = too_large_to_show_ ? Code::denied : Code::limit_exceeded,
          .rule = decision_.approvals.front()->name,
          .message = fmt::format("{} needs a person's approval, and {}", text::quote(tool_), obstacle),
          .by_gate = true};
}

std::optional<policy::Refusal> ChargeAttempt::unavailable(const Terms& terms) const {
  // Only limits are waived. A condition on a counter may deny, and so may a person.
  if (terms.fail_open && decision_.tests.empty() && decision_.approvals.empty()) return std::nullopt;
  const policy::Rule* rule = decision_.approvals.empty() ? nullptr : decision_.approvals.front();
  if (rule == nullptr)
    rule = decision_.tests.empty() ? decision_.charges.front().rule : decision_.tests.front().rule;
  return policy::Refusal{
      Code::state_unavailable, rule->name,
      fmt::format(
          "The limits or approvals of {} cannot be checked just now. Retry shortly, or tell the operator.",
          text::quote(tool_))};
}

}  // namespace callgate::gate
