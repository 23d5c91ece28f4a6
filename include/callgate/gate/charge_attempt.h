#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "callgate/gate/party.h"
#include "callgate/gate/reservation.h"
#include "callgate/gate/subject.h"

namespace callgate::gate {

/// The operator's settings for every admission.
struct Terms {
  /// Limits are waived while the store is down.
  bool fail_open = false;
  std::size_t most_pending = 20;
  std::size_t largest_request = kMiB;
  /// Files in shadow mode count as enforced, as they do in a dry run.
  bool enforces_shadow = false;
  /// Another server's policy redacts, so its masks may turn up in calls to this one.
  bool masks_elsewhere = false;
  /// The arguments are from the audit log, whose masks were not the caller's.
  bool has_recorded_arguments = false;
  /// Empty unless the server is on this machine.
  policy::FollowLinks follow_links;
  /// Null unless the call is an imagined one that stands for many.
  policy::Unknowns* unknowns = nullptr;
};

/// One attempt to have the store carry out a decision, and the reading of its answer.
class ChargeAttempt {
 public:
  /// The decision points into a policy, which must outlive the attempt.
  explicit ChargeAttempt(policy::Decision decision) : decision_(std::move(decision)) {}

  /// Why a person is asked, as approval::stored_reasons() gives it.
  void explain(std::string reasons) { reasons_ = std::move(reasons); }
  /// Call it once. With `offers_ticket`, a later round of the call may spend a ticket instead of paying.
  [[nodiscard]] store::Admit request(const Subject& call, const Party& party, const Terms& terms, Time now,
                                     bool offers_ticket);

  /// What the store has taken, by its answer. Call it once.
  [[nodiscard]] Reservation reserve(const store::Outcome& outcome);
  /// Notes the counts that failed the decision's tests.
  void learn_counts(const store::Outcome& outcome, std::vector<policy::Count>& counts) const;
  /// Why the call is refused, by the policy or by the store's answer. Failed tests count as no answer.
  [[nodiscard]] std::optional<policy::Refusal> refusal(const store::Outcome& outcome,
                                                       const Terms& terms) const;

  [[nodiscard]] bool offered_ticket() const { return !digest_.empty(); }
  /// Whether every rule lets the caller's own client approve, and the caller has the roles that they want.
  [[nodiscard]] bool may_ask_client(const identity::Caller& caller) const;

 private:
  [[nodiscard]] store::Ask ask_for(const Subject& call, const Party& party, const Terms& terms);
  [[nodiscard]] policy::Refusal over_limit(const store::Outcome& outcome) const;
  [[nodiscard]] policy::Refusal unapproved(const store::Approval& request) const;
  [[nodiscard]] policy::Refusal not_queued(const Terms& terms) const;
  [[nodiscard]] std::optional<policy::Refusal> unavailable(const Terms& terms) const;

  policy::Decision decision_;
  std::string tool_;
  std::string digest_;
  std::string reasons_;
  std::vector<Reservation::Charge> charges_;
  bool too_large_to_show_ = false;
};

}  // namespace callgate::gate
