#include <fmt/format.h>

#include <algorithm>

#include "server.h"

namespace callgate::router {

std::shared_ptr<const Group> make_group(Group group) {
  const gate::Settings usual;
  group.sessions_per_caller = usual.sessions_per_caller;
  group.idle_timeout = group.servers.empty() ? usual.idle_timeout : Duration();
  group.signature = group.searches ? "search\n" : "";
  for (const auto& server : group.servers) {
    const gate::Settings& settings = server->gate->settings();
    group.sessions_per_caller = settings.sessions_per_caller;
    group.idle_timeout = std::max(group.idle_timeout, settings.idle_timeout);
    group.signature += fmt::format("{} {} {}\n", server->name, server->gate->policy()->listing_hash,
                                   text::join(server->roles, " "));
  }
  return std::make_shared<const Group>(std::move(group));
}

identity::CallerPtr Group::admit(const identity::CallerPtr& caller) const {
  if (!merges || caller->kind != identity::Caller::Kind::jwt || !text::is_among(name, caller->servers))
    return caller;
  auto wider = std::make_shared<identity::Caller>(*caller);
  for (const auto& server : servers) wider->servers.push_back(server->name);
  return wider;
}

bool Group::admits(const identity::CallerPtr& caller) const {
  const identity::CallerPtr admitted = admit(caller);
  return std::ranges::any_of(
      servers, [&](const auto& server) { return admitted->may_use(server->name, server->roles); });
}

}  // namespace callgate::router
