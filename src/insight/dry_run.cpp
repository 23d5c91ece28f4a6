#include "callgate/insight/dry_run.h"

#include <nlohmann/json.hpp>

#include <stdexcept>

#include "callgate/gate/marks.h"
#include "callgate/mcp/message.h"

namespace callgate::insight {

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

Verdict Verdict::on(const policy::Policy& policy, const DryCall& call) {
  Verdict verdict;
  verdict.refusal = DryRun(policy).run(call, &verdict.steps);
  if (verdict.outcome() == "pending")
    verdict.refusal->message = "The call would wait for a person's approval.";
  return verdict;
}

std::string_view Verdict::outcome() const {
  return refusal ? refusal->outcome() : "allowed";
}

json::Tree Verdict::to_json() const {
  return {{"outcome", outcome()},
          {"code", json::text_or_null(refusal ? to_string(refusal->code) : "")},
          {"rule", json::text_or_null(refusal ? refusal->rule : "")},
          {"message", json::text_or_null(refusal ? refusal->message : "")},
          {"steps", json::array_of(steps, step_json)}};
}

json::Tree step_json(const policy::Step& step) {
  return {{"effect", step.effect_name()}, {"place", step.where()}, {"rule", step.rule}, {"why", step.why}};
}

std::optional<policy::Refusal> DryRun::run(const DryCall& call, std::vector<policy::Step>* steps) {
  const std::string session = call.caller.id + " " + call.session;
  gate::Trial trial(policy_, {.caller = &call.caller, .session = session},
                    {.most_pending = store::Store::kMostWaiting});
  for (const std::string& mark : call.marks) {
    for (const store::Put& put :
         gate::StoredMark::to_leave({{mark, policy_.files.front().marks_ttl}}, call.caller, "", ""))
      counters_.run(put, call.time);
  }
  while (const auto admit = trial.decide({call.tool, call.args}, call.time, steps)) {
    store::Outcome outcome = counters_.run(*admit, call.time);
    if (call.approved && !outcome.approvals.empty() &&
        outcome.approvals.front().state == store::Approval::State::pending) {
      counters_.run(store::Decide{outcome.approvals.front().id, store::Approval::State::approved}, call.time);
      outcome = counters_.run(*admit, call.time);
    }
    if (trial.hear(outcome)) break;
  }
  const auto& in_shadow = trial.shadow_refusal();
  if (trial.refusal() || (call.approved && in_shadow && in_shadow->code == policy::Code::approval_pending))
    return trial.refusal();
  return in_shadow;
}

}  // namespace callgate::insight
