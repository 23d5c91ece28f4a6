#include "callgate/insight/replay.h"

#include <nlohmann/json.hpp>

#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "callgate/gate/live_counter.h"
#include "callgate/gate/marks.h"
#include "callgate/insight/dry_run.h"

namespace callgate::insight {
namespace {

json::Tree with_group(json::Tree shown, const Replay::Group& group) {
  shown.update({{"calls", group.calls},
                {"of", group.subjects},
                {"first_id", group.example},
                {"first_time", format_instant(group.first)}});
  return shown;
}

void count_in(Replay::Group& group, const PastCall& call) {
  if (group.calls++ == 0) {
    group.example = call["id"];
    group.first = call.time;
  }
  std::string subject(call["tool"].empty() ? call["target"] : call["tool"]);
  if (subject.empty()) subject = call["method"];
  if (group.subjects.size() < Replay::Group::kMostSubjects || group.subjects.contains(subject))
    ++group.subjects[subject];
}

/// Whether the rule that refused the call checks it against the tool's schema, which the log lacks.
bool was_refused_by_schema_rule(const policy::Policy& policy, const PastCall& call) {
  bool is_found = false;
  for (const policy::File& file : policy.files) {
    for_each_rule(file, [&](const policy::ToolEntry& /*entry*/, const policy::Rule& rule) {
      is_found |= rule.checks_schema && rule.name == call["rule"];
    });
  }
  return is_found && call["code"] == "condition_failed";
}

/// Counts the refusals that have no records of their own. Those of no named kind may be any server's.
void take_summary(json::Value record, Time time, Replay& result) {
  auto calls = record["count"].whole_number().value_or(0);
  for (const json::Value kind : record["kinds"].elements()) {
    if (kind["server"].string() != result.server ||
        text::is_among(kind["code"].string(), {"auth", "paused", "state_unavailable"}))
      calls -= kind["count"].whole_number().value_or(0);
  }
  if (calls <= 0) return;
  Replay::Group& group =
      result.unjudged
          .try_emplace("refusals that were only counted",
                       Replay::Group{.example = std::string(record["id"].string()), .first = time})
          .first->second;
  group.calls += static_cast<std::uint64_t>(calls);
  result.calls += static_cast<std::uint64_t>(calls);
}

class Replayer {
 public:
  /// Beyond this many calls with no result, such as after crashes, their charges are final.
  static constexpr std::size_t kMostUnsettled = 100'000;

  Replayer(const policy::Policy& policy, const LoadGrantPolicies& load_grant_policies, Replay& result)
      : policy_(policy), load_grant_policies_(load_grant_policies), result_(result), dry_run_(policy) {}

  void take_call(const PastCall& call) {
    // A call that waits has a record for each time that it is sent. It is counted once, and runs at most
    // once.
    bool has_passed = false;
    bool* passed = &has_passed;
    bool is_counted = call.is_selected;
    if (call.outcome == "pending") {
      const auto [entry, is_first] = asked_.try_emplace(std::string(call["approval_id"]), false);
      passed = &entry->second;
      is_counted &= is_first;
      if (!is_first && (*passed || !call.has_run)) return;
    }
    identity::Caller caller = caller_in(call.record);
    const gate::Party party{call["server"], &caller, call["session"], call["address"]};
    if (is_counted) ++result_.calls;
    if (const auto* missing = find_unrecorded(party.files(policy_, policy::Mode::either), call, party)) {
      if (is_counted) count_in(result_.unjudged[missing->text], call);
      return;
    }
    caller.narrowing = grant_policy(caller.id);
    const bool has_grant_policy = caller.narrowing || call.record["grant_policy"].given();
    if (find_unrecorded(party.files(policy_, policy::Mode::either), call, party) != nullptr)
      caller.narrowing.reset();

    DryRun::Result outcome = decide(call, party);
    *passed = !outcome.refusal && !outcome.approved_under;
    const std::string_view unknown = unknown_cause(call, outcome, has_grant_policy && !caller.narrowing);
    if (is_counted) compare(call, outcome, unknown);
    // A call that did not run is charged only if this policy would surely have let it.
    const bool is_charged = call.has_run
                                ? !call.record["uncounted"].is_true()
                                : unknown.empty() && (call.outcome != "pending" || !outcome.approved_under);
    if (!is_charged) apply(std::move(outcome.reservation).refund(), call.time);
    if (!is_charged || !call.has_run || outcome.reservation.empty()) return;
    if (unsettled_.size() == kMostUnsettled) unsettled_.clear();
    unsettled_.emplace(call["id"], std::pair(std::move(outcome.reservation), call["arguments_hash"]));
  }

  void take_other(json::Value record, Time time) {
    if (record["action"].string() == "reset") reset(record, time);
    auto entry = unsettled_.extract(std::string(record["id"].string()));
    if (entry.empty() || record["stays_charged"].is_true()) return;
    auto& [reservation, arguments_hash] = entry.mapped();
    const auto ended = record["ended"].string();
    if (ended == "unsent") {
      apply(std::move(reservation).refund(), time);
    } else if (ended == "error" || ended == "input_required") {
      const json::Tree response =
          ended == "error"
              ? json::Tree{{"error", {{"code", json::verbatim(json::canonical(record["error_code"]))}}}}
              : json::Tree{{"result", {{"resultType", ended}, {"requestState", arguments_hash}}}};
      apply(std::move(reservation).commit(mcp::Outline::of(json::dump(response))), time);
    }
  }

 private:
  std::shared_ptr<const policy::Policy> grant_policy(const std::string& caller_id) {
    if (!caller_id.starts_with("grant:")) return nullptr;
    if (!grant_policies_) grant_policies_ = load_grant_policies_();
    const auto found = grant_policies_->find(caller_id);
    return found != grant_policies_->end() ? found->second : nullptr;
  }

  DryRun::Result decide(const PastCall& call, const gate::Party& party) {
    // The marks that it had then may have come from other servers.
    for (const std::string& mark : json::strings_of(call.record["marks"])) {
      store::Put put = gate::StoredMark::to_leave({{mark, Duration(1)}}, *party.caller, "", "").back();
      put.replaces = false;
      apply(std::move(put), call.time);
    }
    // Where nobody was asked, a person is taken to agree.
    DryRun::Circumstances circumstances{
        .time = call.time, .approves = call.has_run || call.outcome != "pending", .is_recorded = true};
    if (call["code"] == "definition_changed") circumstances.definition = {"not as it was pinned"};
    return dry_run_.admit(subject_of(call), party, circumstances);
  }

  /// What the log lacks that may have stopped a call which this policy would not; or nothing.
  std::string_view unknown_cause(const PastCall& call, const DryRun::Result& outcome,
                                 bool lacks_grant_policy) const {
    // The log has no results, and those of other servers are not replayed.
    if (outcome.is_exposed &&
        (*outcome.is_exposed || call.record["exposed"].is_true() || call.outcome == "pending"))
      return "what the caller had read";
    if (call.outcome == "allowed" || (outcome.refusal && outcome.refusal->outcome() == "denied")) return {};
    if (lacks_grant_policy) return "the grant's policy";
    return was_refused_by_schema_rule(policy_, call) ? "the tool's schema" : "";
  }

  void compare(const PastCall& call, const DryRun::Result& outcome, std::string_view unknown) {
    auto refusal = outcome.refusal;
    if (outcome.approved_under) refusal = {policy::Code::approval_pending, *outcome.approved_under};
    const std::string_view would_be = refusal ? refusal->outcome() : "allowed";
    // What this very policy did is known, even where the log lacks a cause, such as another machine's calls.
    const bool is_own_record =
        call["policy"] == policy_.hash && !policy_.has_shadow && !call.record["shadow"].is_true();

    if (would_be == call.outcome || is_own_record) {
      ++result_.unchanged;
    } else if (!unknown.empty()) {
      count_in(result_.unjudged[std::string(unknown)], call);
    } else {
      count_in(
          result_.changes[{refusal ? refusal->rule : std::string(call["rule"]), std::string(call.outcome),
                           std::string(would_be), refusal ? std::string(to_string(refusal->code)) : ""}],
          call);
    }
  }

  void reset(json::Value record, Time time) {
    const auto is_meant = [record](std::string_view server, std::string_view caller) {
      return (!record["server"].given() || record["server"].string() == server) &&
             (!record["caller"].given() || record["caller"].string() == caller);
    };
    store::MemoryStore& store = dry_run_.store();
    store.set_clock(time);
    if (record["target"].string() == "marks") {
      for (const gate::StoredMark& mark : gate::StoredMark::list(store)) {
        if (is_meant(mark.server, mark.caller)) store.run(mark.to_clear());
      }
      for (const gate::StoredMemory& memory : gate::StoredMemory::list(store)) {
        if (!record["server"].given() && is_meant("", memory.caller)) memory.forget_results(store);
      }
      return;
    }
    for (const gate::LiveCounter& counter : gate::LiveCounter::list(store)) {
      if (counter.is_called(record["counter"].string()) &&
          is_meant(counter.key.server == gate::CounterKey::kEveryServer ? record["server"].string()
                                                                        : counter.key.server,
                   counter.record.caller))
        store.run(store::Reset{{counter.record.key}});
    }
  }

  void apply(const std::optional<store::Operation>& operation, Time time) {
    if (operation) dry_run_.store().run(*operation, time);
  }

  const policy::Policy& policy_;
  const LoadGrantPolicies& load_grant_policies_;
  Replay& result_;
  DryRun dry_run_;
  std::optional<std::invoke_result_t<LoadGrantPolicies>> grant_policies_;
  /// It says for each request for approval whether its call has passed here without one.
  std::unordered_map<std::string, bool> asked_;
  /// It maps a decision's id to its reservation and the hash of the call's arguments.
  std::unordered_map<std::string, std::pair<gate::Reservation, std::string>> unsettled_;
};

}  // namespace

json::Tree Replay::to_json() const {
  const auto change_json = [](const auto& entry) {
    const auto& [change, group] = entry;
    json::Tree shown{{"rule", change.rule}, {"was", change.was}, {"would_be", change.would_be}};
    if (!change.code.empty()) shown["code"] = change.code;
    return with_group(shown, group);
  };
  const auto unjudged_json = [](const auto& entry) {
    return with_group({{"path", entry.first}}, entry.second);
  };
  return {{"server", server},
          {"calls", calls},
          {"unchanged", unchanged},
          {"changes", json::array_of(changes, change_json)},
          {"unjudged", json::array_of(unjudged, unjudged_json)}};
}

Replay replay(const policy::Policy& policy, const Selection& selection,
              const LoadGrantPolicies& load_grant_policies) {
  Replay result{.server = selection.server};
  Replayer replayer(policy, load_grant_policies, result);
  const auto take_call = [&](const PastCall& call) {
    if (result.server.empty()) result.server = call["server"];
    replayer.take_call(call);
  };
  const auto take_other = [&](json::Value record, Time time) {
    if (record["type"].string() != "refusals") {
      replayer.take_other(record, time);
    } else if (selection.caller.empty() || record["caller"].string() == selection.caller) {
      take_summary(record, time, result);
    }
  };
  read_history(selection, take_call, take_other);
  return result;
}

}  // namespace callgate::insight
