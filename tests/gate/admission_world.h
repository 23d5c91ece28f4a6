#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "callgate/gate/admission.h"
#include "support/policy_run.h"

namespace callgate::gate {

/// One call's admission with all around it: a real store, a person, an operator and a client. Each may act at
/// any moment, and the store's operations are carried out only when the test lets them.
class World final : Admission::Context {
 public:
  struct Move {
    std::string name;
    std::function<void()> make;
  };

  World(const policy::Loaded& first, const policy::Loaded& reloaded, store::MemoryStore& store, Time time,
        Terms terms)
      : policy_(first.policy),
        reloaded_(reloaded.policy),
        store_(store),
        time_(time),
        terms_(std::move(terms)) {
    feed(event::Start());
  }

  /// All that can happen next. There is nothing once the call has ended and the store has answered.
  std::vector<Move> moves() {
    std::vector<Move> moves;
    if (operation_) {
      moves.push_back({"store answers", [this] { answer(true, true); }});
      moves.push_back({"store is down", [this] { answer(false, false); }});
      moves.push_back({"store's answer is lost", [this] { answer(true, false); }});
    }
    if (fetching_) {
      moves.push_back({"tools come", [this] { bring_tools({policy::Definition{"hash"}}); }});
      moves.push_back({"tools fail", [this] { bring_tools({.failure = "it failed"}); }});
    }
    if (recording_) {
      moves.push_back({"record is written", [this] { finish_record(true); }});
      moves.push_back({"record fails", [this] { finish_record(false); }});
    }
    if (endings > 0) return moves;
    if (!awaited_.empty()) {
      using State = store::Approval::State;
      moves.push_back({"person approves", [this] { decide(State::approved); }});
      moves.push_back({"person denies", [this] { decide(State::denied); }});
      moves.push_back({"request expires", [this] { decide(State::expired); }});
      moves.push_back({"deadline", [this] { feed(event::Deadline()); }});
    }
    moves.push_back({"client leaves", [this] { stop(); }});
    if (policy_ != reloaded_) moves.push_back({"reload", [this] { policy_ = reloaded_; }});
    if (!is_paused_) moves.push_back({"pause", [this] { is_paused_ = true; }});
    return moves;
  }

  /// Whether each event that nothing has asked for is without effect.
  bool ignores_stray_events() {
    const store::Outcome outcome;
    std::vector<Event> strays;
    strays.emplace_back(event::Start());
    if (!operation_) strays.emplace_back(event::StoreAnswered{outcome});
    if (!fetching_) strays.emplace_back(event::ToolsFetched());
    if (!recording_) strays.emplace_back(event::Recorded{true});
    if (awaited_.empty()) strays.emplace_back(event::Polled{event::Polled::Request::decided});
    if (awaited_.empty()) strays.emplace_back(event::Deadline());
    if (!is_paused_) strays.emplace_back(event::Polled{event::Polled::Request::pending});
    if (endings > 0) strays.emplace_back(event::Stop());
    return std::all_of(strays.begin(), strays.end(), [this](Event& stray) {
      return std::holds_alternative<action::Wait>(admission_.resume(std::move(stray)));
    });
  }

  void give_back(const std::optional<store::Operation>& operation) {
    if (!operation) return;
    store_.run(*operation, time_);
    const auto& given = std::get<store::GiveBack>(*operation);
    for (const store::Refund& refund : given.refunds) --held[refund.key];
    if (!given.approval.empty()) --held["approval"];
  }

  int endings = 0;
  int records = 0;
  /// It is set if the call was forwarded.
  std::optional<Reservation> forwarded;
  /// By counter, or `approval`: what the store has said that it took, less what was given back.
  std::map<std::string, int> held;
  std::set<std::string> marks_left;
  /// Each is a reason why the call must not go out.
  std::vector<std::string> objections;
  bool was_approved = false;
  bool is_on_record = false;

 private:
  Subject subject() override { return {.kind = Subject::Kind::call, .method = "tools/call", .tool = "pay"}; }
  std::shared_ptr<const policy::Policy> policy_in_force() override { return policy_; }
  std::string memory_key() override { return "key"; }
  Time now() override { return time_; }
  std::optional<policy::Refusal> check_pause() override {
    return is_paused_ ? std::optional(policy::Refusal{policy::Code::paused}) : std::nullopt;
  }

  void feed(Event next) {
    Action action = admission_.resume(std::move(next));
    if (auto* ask = std::get_if<action::AskStore>(&action)) {
      EXPECT_FALSE(operation_) << "the store was asked twice at once";
      operation_ = std::move(ask->operation);
    } else if (auto* await = std::get_if<action::AwaitApproval>(&action)) {
      awaited_ = await->request->id;
    } else if (auto* forward = std::get_if<action::Forward>(&action)) {
      ++endings;
      forwarded = std::move(forward->reservation);
    } else if (auto* end = std::get_if<action::End>(&action)) {
      ++endings;
      awaited_.clear();
      give_back(std::move(end->reservation).refund());
    } else if (auto* refund = std::get_if<action::Refund>(&action)) {
      give_back(std::move(refund->reservation).refund());
    } else if (std::holds_alternative<action::Record>(action)) {
      ++records;
      recording_ = true;
      if (is_paused_) objections.emplace_back("paused");
    }
    fetching_ |= std::holds_alternative<action::FetchTools>(action);
  }

  void answer(bool is_carried_out, bool is_heard) {
    const store::Operation operation = *std::exchange(operation_, std::nullopt);
    store::Outcome outcome = is_carried_out ? store_.run(operation, time_) : store::Outcome();
    if (!is_heard) outcome = {store::Outcome::Status::unavailable};
    const auto* admit = std::get_if<store::Admit>(&operation);
    if (admit != nullptr && outcome.status == store::Outcome::Status::done) {
      for (const store::Charge& charge : admit->charges) ++held[charge.key];
      if (admit->ask) ++held["approval"];
    }
    if (const auto* put = std::get_if<store::Put>(&operation); put != nullptr && is_heard)
      marks_left.insert(put->key);
    feed(event::StoreAnswered{outcome});
  }

  void bring_tools(event::ToolsFetched tools) {
    fetching_ = false;
    if (!tools.failure.empty()) objections.emplace_back("no definition");
    note_long_wait();
    feed(std::move(tools));
  }

  void finish_record(bool is_written) {
    recording_ = false;
    is_on_record = is_written;
    feed(event::Recorded{is_written});
  }

  void decide(store::Approval::State state) {
    using Request = event::Polled::Request;
    store_.run(store::Decide{std::exchange(awaited_, {}), state}, time_);
    was_approved = state == store::Approval::State::approved;
    note_long_wait();
    feed(event::Polled{state == store::Approval::State::expired ? Request::expired : Request::decided});
  }

  void note_long_wait() {
    if (policy_ == reloaded_) objections.emplace_back("the policy in force refuses it");
  }

  void stop() {
    objections.emplace_back("stopped");
    feed(event::Stop());
  }

  std::shared_ptr<const policy::Policy> policy_;
  std::shared_ptr<const policy::Policy> reloaded_;
  store::MemoryStore& store_;
  Time time_;
  Terms terms_;
  Party party_{"server"};
  Admission admission_{*this, party_, terms_};
  std::optional<store::Operation> operation_;
  std::string awaited_;
  bool fetching_ = false;
  bool recording_ = false;
  bool is_paused_ = false;
};

}  // namespace callgate::gate
