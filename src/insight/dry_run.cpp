#include "callgate/insight/dry_run.h"

#include <nlohmann/json.hpp>

#include <stdexcept>

#include "callgate/approval/reasons.h"
#include "callgate/approval/request.h"
#include "callgate/gate/marks.h"
#include "callgate/gate/store_poller.h"
#include "callgate/mcp/message.h"

namespace callgate::insight {

namespace {

namespace action = gate::action;
namespace event = gate::event;

store::Store* store_of(const std::optional<Live>& live) {
  return live ? live->store : nullptr;
}

std::string memory_key_of(const std::optional<Live>& live) {
  return store_of(live) != nullptr ? live->store->session_keys().keys.front() : "dry run";
}

/// Copies what an operation will find in the live store, and changes nothing there.
void copy_what_is_read(const store::Operation& operation, store::Store& live, store::MemoryStore& copy,
                       Time now) {
  if (const auto* get = std::get_if<store::Get>(&operation)) {
    for (const store::Item& item : live.run_or_throw(*get).items)
      copy.run(store::Put{get->collection, item.key, item.value, item.expires - now}, now);
  }
  const auto* admit = std::get_if<store::Admit>(&operation);
  if (admit == nullptr) return;
  store::Admit reading{admit->tests};
  for (const store::Charge& charge : admit->charges)
    reading.tests.push_back({.key = charge.key, .length = charge.window.length});
  for (store::Test& test : reading.tests)
    std::tie(test.least, test.most) = std::pair(Amount(), Amount::ceiling());
  const auto counts = live.run_or_throw(reading).counts;
  for (std::size_t i = 0; i < reading.tests.size(); ++i) {
    const std::string& key = reading.tests[i].key;
    if (counts.at(i).ends <= now) continue;
    copy.run(store::Reset{{key}}, now);
    copy.run(store::Admit{.charges = {{key, counts[i].value, Amount::ceiling(), {counts[i].ends - now}}}},
             now);
  }
}

std::string response_with(const std::string& words) {
  return json::dump({{"result", {{"content", json::Tree::array({{{"type", "text"}, {"text", words}}})}}}});
}

json::Tree decision_json(const std::optional<policy::Refusal>& refusal) {
  return {{"outcome", refusal ? refusal->outcome() : "allowed"},
          {"code", json::text_or_null(refusal ? to_string(refusal->code) : "")},
          {"rule", json::text_or_null(refusal ? refusal->rule : "")},
          {"place", json::text_or_null(refusal ? refusal->place : "")},
          {"by_grant", refusal && refusal->by_grant},
          {"message", json::text_or_null(refusal ? refusal->message : "")}};
}

/// Performs one admission's actions at once, each of which leads to the next until there is a result.
class Driver final : gate::Admission::Context {
 public:
  Driver(const policy::Policy& policy, const std::optional<Live>& live, store::MemoryStore& store,
         const gate::Subject& subject, const gate::Party& party, const DryRun::Circumstances& circumstances,
         std::vector<policy::Step>* steps)
      : policy_(policy),
        live_(live),
        store_(store),
        subject_(subject),
        party_(party),
        circumstances_(circumstances),
        admission_(*this, party, terms_, steps) {}

  DryRun::Result run() && {
    resume(event::Start());
    if (const provenance::Memory* memory = admission_.memory()) {
      result_.is_exposed = memory->is_exposed();
      result_.reasons =
          json::array_of(approval::Reason::of(memory->suspects, subject_.args), &approval::Reason::sentence);
    }
    return std::move(result_);
  }

 private:
  gate::Subject subject() override { return subject_; }
  std::shared_ptr<const policy::Policy> policy_in_force() override {
    return {std::shared_ptr<void>(), &policy_};
  }
  Time now() override { return circumstances_.time; }
  std::string memory_key() override { return memory_key_of(live_); }
  std::optional<policy::Refusal> check_pause() override {
    return live_ ? gate::refusal_by_pause(live_->pauses, party_) : std::nullopt;
  }
  std::optional<policy::Refusal> check_credentials() override {
    return live_ ? live_->lack_of_credentials : std::nullopt;
  }

  [[nodiscard]] gate::Terms make_terms() const {
    gate::Terms terms =
        live_ ? live_->terms
              : gate::Terms{.enforces_shadow = true, .has_recorded_arguments = circumstances_.is_recorded};
    terms.unknowns = circumstances_.unknowns;
    return terms;
  }

  void resume(gate::Event next) {
    gate::Action wanted = admission_.resume(std::move(next));
    std::visit([this](auto& each) { this->perform(each); }, wanted);
  }

  void perform(action::AskStore& wanted) {
    if (store_of(live_) != nullptr) copy_what_is_read(wanted.operation, *live_->store, store_, now());
    resume(event::StoreAnswered{store_.run(wanted.operation, now())});
  }

  void perform(action::FetchTools& wanted) {
    const policy::Unknowns* unknowns = circumstances_.unknowns;
    const bool is_pattern = unknowns != nullptr &&
                            (unknowns->unknown & policy::Unknowns::just(policy::Unknowns::Fact::name)).any();
    resume(live_ && live_->definition_of && !is_pattern ? live_->definition_of(wanted.name)
                                                        : event::ToolsFetched{circumstances_.definition});
  }

  void perform(action::AwaitApproval& wanted) {
    using State = store::Approval::State;
    store_.run(store::Decide{wanted.request->id, circumstances_.approves ? State::approved : State::expired},
               now());
    resume(circumstances_.approves ? gate::Event(event::Polled{event::Polled::Request::decided})
                                   : event::Deadline());
  }

  void perform(action::Record& wanted) {
    if (wanted.verdict->approval) result_.approved_under = approval::about(*wanted.verdict->approval, "rule");
    result_.in_shadow = wanted.verdict->in_shadow;
    resume(event::Recorded{!live_ || live_->can_record});
  }

  void perform(action::Forward& wanted) {
    result_.reservation = std::move(wanted.reservation);
    result_.followed = std::move(wanted.rules.followed);
  }

  /// Nothing here stops an admission or fails it, so it can end only in a refusal, with nothing taken.
  void perform(action::End& wanted) { result_.refusal = std::get<policy::Refusal>(wanted.ending); }
  template <typename Other>
  void perform(Other& /*wanted*/) {
    throw std::logic_error("a dry run was left waiting");
  }

  const policy::Policy& policy_;
  const std::optional<Live>& live_;
  store::MemoryStore& store_;
  const gate::Subject& subject_;
  const gate::Party& party_;
  const DryRun::Circumstances& circumstances_;
  const gate::Terms terms_ = make_terms();
  gate::Admission admission_;
  DryRun::Result result_;
};

}  // namespace

json::Value read_arguments(std::string_view text, json::Reader& reader) {
  if (!reader.well_formed(text))
    throw std::invalid_argument(R"(the arguments are not JSON; give an object, as in '{"amount": 5}')");
  const auto message = mcp::read_message(
      reader,
      fmt::format(R"({{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"","arguments":{}}}}})",
                  text));
  if (message.error)
    throw std::invalid_argument("the proxy would refuse this call unjudged: " + message.error->message);
  return message.params["arguments"];
}

Verdict Verdict::on(const policy::Policy& policy, const DryCall& call, std::optional<Live> live) {
  Verdict verdict = DryRun(policy, std::move(live)).run(call);
  if (verdict.outcome() == "pending")
    verdict.refusal->message = "The call would wait for a person's approval.";
  return verdict;
}

std::string_view Verdict::outcome() const {
  return refusal ? refusal->outcome() : "allowed";
}

json::Tree Verdict::summary_json() const {
  json::Tree summary = decision_json(refusal);
  summary["shadow"] = in_shadow ? decision_json(in_shadow) : nullptr;
  summary["depends_on"] = unknowns.decisive_names();
  return summary;
}

json::Tree Verdict::to_json() const {
  json::Tree all = summary_json();
  all.update({{"steps", json::array_of(steps, step_json)}, {"why", reasons}});
  return all;
}

json::Tree step_json(const policy::Step& step) {
  return {{"effect", step.effect_name()},
          {"place", step.where()},
          {"by_grant", step.file->is_of_grant},
          {"rule", step.rule},
          {"why", step.why}};
}

Verdict DryRun::run(const DryCall& call) {
  const std::string session = call.caller.id + " " + call.session;
  const gate::Party party{.server = live_ ? std::string_view(live_->server) : "this server",
                          .caller = &call.caller,
                          .session = session};
  const Duration life = policy_.files.front().marks_ttl;
  std::vector<policy::Mark> marks;
  policy::add_marks(policy_.files.front(), call.marks, marks);
  if (!call.read.empty())
    policy::add_marks(policy_.files.front(), {std::string(policy::kUntrustedMark)}, marks);
  std::vector<store::Put> before = gate::StoredMark::to_leave(marks, call.caller, "", "");
  for (const std::string& words : call.read) {
    const gate::FollowedResult read(provenance::Trust::untrusted, memory_key_of(live_), party,
                                    "an earlier call", {}, call.time, life);
    before.push_back(read.as_read(response_with(words)));
  }
  provenance::Coder coder(memory_key_of(live_), call.caller.id);
  for (const std::string& field : call.familiar) {
    for (const provenance::Mention& each : provenance::destinations_in(field))
      before.push_back(
          gate::StoredMemory::to_keep({coder.text(provenance::Role::familiar, each.place)}, call.caller)
              .back());
  }
  for (const store::Put& put : before) store_.run(put, call.time);

  Verdict verdict{.narrowing = call.caller.narrowing, .unknowns = {call.unknown}};
  Result result =
      admit({.kind = gate::Subject::Kind::call, .method = "tools/call", .tool = call.tool, .args = call.args},
            party,
            {.time = call.time,
             .approves = call.approved,
             .unknowns = call.unknown.any() ? &verdict.unknowns : nullptr},
            &verdict.steps);
  // The steps were taken before the store was asked.
  for (policy::Step& step : verdict.steps) {
    if (result.refusal && result.refusal->code == policy::Code::limit_exceeded &&
        step.rule == result.refusal->rule && step.where() == result.refusal->place)
      step.effect = policy::Step::Effect::refuses;
  }
  if (result.followed) store_.run(result.followed->as_read(response_with(call.result)), call.time);
  verdict.refusal = std::move(result.refusal);
  verdict.in_shadow = std::move(result.in_shadow);
  verdict.reasons = std::move(result.reasons);
  return verdict;
}

DryRun::Result DryRun::admit(const gate::Subject& subject, const gate::Party& party,
                             const Circumstances& circumstances, std::vector<policy::Step>* steps) {
  return Driver(policy_, live_, store_, subject, party, circumstances, steps).run();
}

}  // namespace callgate::insight
