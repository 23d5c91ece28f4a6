#include "request_states.h"

#include "context.h"

namespace callgate::admin {

std::map<std::string, json::Tree> states_of_requests(const Request& request, const std::set<std::string>& ids,
                                                     Time since) {
  std::map<std::string, json::Tree> states;
  if (ids.empty()) return states;
  const auto note = [&states](const std::string& id, std::string_view state, std::string_view by) {
    states.try_emplace(
        id, json::Tree{{"state", state == "used" ? "approved" : state}, {"by", json::text_or_null(by)}});
  };
  const store::Outcome poll = request.context.store.run(store::PollRequest{.ids = {ids.begin(), ids.end()}});
  for (const store::Approval& held : poll.approvals) note(held.id, to_string(held.state), held.by);
  if (states.size() == ids.size()) return states;

  const auto rulings = request.context.index.find_rulings(ids, since);
  if (rulings) {
    for (const auto& [id, ruling] : *rulings) note(id, ruling.outcome, ruling.by);
  }
  // With Redis, another machine's log may have the ruling.
  const auto* rest = rulings && !request.view.config->state.redis ? "expired" : "ended";
  for (const std::string& id : ids)
    note(id, poll.status == store::Outcome::Status::unavailable ? "unknown" : rest, "");
  return states;
}

}  // namespace callgate::admin
