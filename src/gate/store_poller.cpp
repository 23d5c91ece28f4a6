#include "callgate/gate/store_poller.h"

#include <algorithm>

namespace callgate::gate {

StorePoller::StorePoller(net::Loop& loop, store::Client& store, const std::vector<store::Pause>& pauses,
                         OnPauses on_change)
    : store_(store),
      pauses_(pauses.begin(), pauses.end()),
      on_change_(std::move(on_change)),
      timer_(loop, [this] { poll(); }) {
  timer_.set(kIdleInterval);
}

std::optional<policy::Refusal> StorePoller::check_pause(const Party& party) const {
  for (const approval::Pause& pause : pauses_) {
    if (!pause.covers(party.server, party.caller->name)) continue;
    return policy::Refusal{policy::Code::paused, "pause " + pause.key,
                           "The operator has paused calls" + (pause.note.empty() ? "." : ": " + pause.note)};
  }
  return std::nullopt;
}

void StorePoller::watch(Watcher& watcher) {
  if (watchers_.empty() && timer_.is_set()) timer_.set(kWatchingInterval);
  watchers_.push_back(watcher);
}

void StorePoller::poll() {
  std::vector<std::string> ids;
  for (const Watcher& watcher : watchers_) ids.push_back(watcher.awaited_request());
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  store_.ask(store::PollRequest{ids},
             [this, ids](const store::Outcome& outcome) { on_answer(ids, outcome); });
}

/// While the store is down, the last pauses seen stay in force and calls go on waiting.
void StorePoller::on_answer(const std::vector<std::string>& asked, const store::Outcome& outcome) {
  const bool answered = outcome.status == store::Outcome::Status::done;
  if (answered && !std::ranges::equal(pauses_, outcome.pauses, {}, &approval::Pause::key, &store::Pause::key))
    on_change_(outcome.pauses);
  if (answered) pauses_ = {outcome.pauses.begin(), outcome.pauses.end()};
  for_each<Watcher>(watchers_, [&](Watcher& watcher) {
    const std::string& id = watcher.awaited_request();
    const auto found = std::ranges::find(outcome.approvals, id, &store::Approval::id);
    watcher.on_poll(found != outcome.approvals.end() ? &*found : nullptr,
                    answered && std::ranges::binary_search(asked, id));
  });
  timer_.set(watchers_.empty() ? kIdleInterval : kWatchingInterval);
}

}  // namespace callgate::gate
