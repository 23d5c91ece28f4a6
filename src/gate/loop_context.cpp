#include "callgate/gate/loop_context.h"

#include <algorithm>

#include "call.h"

namespace callgate::gate {

LoopContext::LoopContext(net::Loop& own_loop, ProcessContext& shared)
    : loop(own_loop),
      process(shared),
      recorder(loop, process.audit),
      store(loop, process.store),
      pauses_(process.pauses.begin(), process.pauses.end()),
      look_(loop, [this] { look(); }) {
  look_.set(kIdleLook);
}

const approval::Pause* LoopContext::pause_for(std::string_view server, std::string_view caller) const {
  for (const approval::Pause& pause : pauses_) {
    if (pause.covers(server, caller)) return &pause;
  }
  return nullptr;
}

void LoopContext::watch(HeldCall& held) {
  if (held_.empty() && look_.is_set()) look_.set(kHoldingLook);
  held_.push_back(held);
}

void LoopContext::look() {
  std::vector<std::string> ids;
  for (const HeldCall& held : held_) ids.push_back(held.call->awaited_request());
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  store.ask(store::PollRequest{ids}, [this, ids](const store::Outcome& outcome) { on_look(ids, outcome); });
}

/// While the store is down, the last pauses seen stay in force and held calls go on waiting.
void LoopContext::on_look(const std::vector<std::string>& asked, const store::Outcome& outcome) {
  const bool answered = outcome.status == store::Outcome::Status::done;
  const auto is_same = [](const approval::Pause& known, const store::Pause& found) {
    return known.key == found.key;
  };
  if (answered &&
      !std::equal(pauses_.begin(), pauses_.end(), outcome.pauses.begin(), outcome.pauses.end(), is_same))
    process.on_pauses(outcome.pauses);
  if (answered) pauses_ = {outcome.pauses.begin(), outcome.pauses.end()};
  for_each<HeldCall>(held_, [&](HeldCall& held) {
    Call& call = *held.call;
    const std::string& id = call.awaited_request();
    const auto found = std::find_if(outcome.approvals.begin(), outcome.approvals.end(),
                                    [&id](const store::Approval& each) { return each.id == id; });
    call.shared_from_this()->on_look(found != outcome.approvals.end() ? &*found : nullptr,
                                     answered && std::binary_search(asked.begin(), asked.end(), id));
  });
  look_.set(held_.empty() ? kIdleLook : kHoldingLook);
}

}  // namespace callgate::gate
