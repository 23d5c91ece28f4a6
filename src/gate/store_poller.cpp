#include "callgate/gate/store_poller.h"

#include <algorithm>

namespace callgate::gate {

StorePoller::StorePoller(net::Loop& loop, store::Client& store, const std::vector<store::Pause>& pauses,
                         OnPauses on_change, const std::atomic<std::size_t>& cancellations)
    : store_(store),
      pauses_(pauses.begin(), pauses.end()),
      on_change_(std::move(on_change)),
      cancellations_(cancellations),
      timer_(loop, [this] { poll(); }) {
  timer_.set(kIdleInterval);
}

std::optional<policy::Refusal> refusal_by_pause(const std::vector<approval::Pause>& pauses,
                                                const Party& party) {
  for (const approval::Pause& pause : pauses) {
    if (!pause.covers(party.server, party.caller->name)) continue;
    return policy::Refusal{policy::Code::paused, "pause " + pause.key,
                           "The operator has paused calls" + (pause.note.empty() ? "." : ": " + pause.note)};
  }
  return std::nullopt;
}

void StorePoller::watch(Watcher& watcher) {
  if (urgent_.empty() && in_turn_.empty() && timer_.is_set()) timer_.set(kWatchingInterval);
  urgent_.push_back(watcher);
}

void StorePoller::poll() {
  asked_.swap(urgent_);
  for (std::size_t i = 0; i < kAskedInTurn && !in_turn_.empty(); ++i)
    asked_.push_back(*pop<Watcher>(in_turn_));
  std::vector<std::string> ids;
  for (const Watcher& watcher : asked_) ids.push_back(watcher.awaited_request());
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  if (!in_turn_.empty())
    store_.ask(store::Get{store::Decide::kLatest},
               [this](const store::Outcome& outcome) { on_decisions(outcome); });
  store_.ask(store::PollRequest{std::move(ids)},
             [this](const store::Outcome& outcome) { on_answer(outcome); });
}

void StorePoller::on_decisions(const store::Outcome& outcome) {
  std::map<std::string, Time> latest;
  for (const store::Item& decision : outcome.items) latest.emplace(decision.key, decision.expires);
  if (!std::ranges::includes(std::exchange(decisions_seen_, latest), latest)) {
    for_each<Watcher>(in_turn_, [&](Watcher& watcher) {
      if (!latest.contains(watcher.awaited_request())) return;
      watcher.unlink();
      urgent_.push_back(watcher);
    });
  }
}

/// While the store is down, the last pauses seen stay in force and calls go on waiting.
void StorePoller::on_answer(const store::Outcome& outcome) {
  const bool answered = outcome.status == store::Outcome::Status::done;
  const bool pauses_differ =
      answered && !std::ranges::equal(pauses_, outcome.pauses, {}, &approval::Pause::key, &store::Pause::key);
  if (pauses_differ) on_change_(outcome.pauses);
  if (answered) pauses_ = {outcome.pauses.begin(), outcome.pauses.end()};
  const std::size_t cancellations = cancellations_;
  if (std::exchange(cancellations_seen_, cancellations) != cancellations || pauses_differ)
    for_each<Watcher>(in_turn_, [](Watcher& watcher) { watcher.on_poll(nullptr, false); });

  std::map<std::string_view, const store::Approval*> found;
  for (const store::Approval& request : outcome.approvals) found.emplace(request.id, &request);
  while (auto* watcher = pop<Watcher>(asked_)) {
    (answered ? in_turn_ : urgent_).push_back(*watcher);
    const auto request = found.find(watcher->awaited_request());
    watcher->on_poll(request != found.end() ? request->second : nullptr, answered);
  }
  timer_.set(urgent_.empty() && in_turn_.empty() ? kIdleInterval : kWatchingInterval);
}

}  // namespace callgate::gate
