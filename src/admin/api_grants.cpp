#include <algorithm>

#include "api.h"
#include "callgate/identity/connections.h"
#include "callgate/identity/grant.h"

namespace callgate::admin {
namespace {

std::vector<std::string> read_terms(const Request& request, std::string_view field) {
  constexpr std::size_t kMost = 1000;
  std::vector<std::string> terms;
  for (std::string& term : request.texts(field)) {
    if (!identity::is_plain_term(term) || terms.size() == kMost)
      request.refuse(field, "up to 1000 names of 1 to 128 printable characters");
    if (!text::is_among(term, terms)) terms.push_back(std::move(term));
  }
  return terms;
}

std::vector<std::string> read_servers(const Request& request) {
  auto servers = read_terms(request, "servers");
  const auto is_known = [&request](const std::string& name) {
    return name == "*" || request.find_server(name) != nullptr;
  };
  if (servers.empty() || !std::ranges::all_of(servers, is_known))
    request.refuse("servers", "a list of names that /api/servers has, or [\"*\"] for all");
  return servers;
}

std::optional<Duration> read_life(const Request& request) {
  if (!request.has("expires")) return std::nullopt;
  const Duration life = request.text("expires") == "never"
                            ? store::Put::kForEver
                            : parse_duration(request.text("expires")).value_or(Duration());
  if (life == Duration()) request.refuse("expires", "how long it lasts, such as 12h or 90d, or never");
  return life;
}

/// That of the path.
const std::string& live_grant_name(const Request& request) {
  const std::string& name = request.parameters.front();
  if (request.context.store
          .run_or_throw(store::Get{identity::Grant::kCollection, {identity::Grant::slot_for(name)}})
          .items.empty())
    throw Problem(404, "there is no such grant; it may have expired, or been revoked already");
  return name;
}

}  // namespace

json::Tree list_grants(Request& request) {
  return json::array_of(identity::Registry(request.context.store).list(),
                        &identity::Registry::Entry::to_json);
}

json::Tree create_grant(Request& request) {
  identity::Grant grant{.name = request.required("name"),
                        .servers = read_servers(request),
                        .roles = read_terms(request, "roles"),
                        .by = request.user.name,
                        .created = wall_clock()};
  if (const auto life = read_life(request); life && life != store::Put::kForEver)
    grant.expires = grant.created + *life;
  identity::PolicyFiles files;
  if (request.has("policy")) {
    grant.policy = "(given in the console)";
    if (request.text("policy").size() > identity::Grant::kLargestPolicy)
      request.refuse("policy", "at most " + format_size(identity::Grant::kLargestPolicy));
    policy_or_problem(policy::load(grant.policy, files[grant.policy] = request.text("policy")));
  }
  request.check_recordable();
  const std::string token = identity::Registry(request.context.store).create(grant, files);
  request.record(grant.audit_record("grant", request.user.name));
  return {{"grant", identity::Registry::Entry{grant}.to_json()}, {"token", token}};
}

json::Tree edit_grant(Request& request) {
  identity::Registry::Edit edit{.life = read_life(request)};
  if (request.has("servers")) edit.servers = read_servers(request);
  if (request.has("roles")) edit.roles = read_terms(request, "roles");
  request.check_recordable();
  const identity::Grant grant =
      identity::Registry(request.context.store).edit(live_grant_name(request), edit);
  request.record(grant.audit_record("edit_grant", request.user.name));
  return identity::Registry::Entry{grant}.to_json();
}

json::Tree rotate_grant(Request& request) {
  const auto overlap =
      request.has("overlap") ? parse_duration(request.text("overlap")) : identity::Registry::kUsualOverlap;
  if (!overlap) request.refuse("overlap", "how long the old token works, such as 0s or 1h");
  request.check_recordable();
  const auto [grant, token] =
      identity::Registry(request.context.store).rotate(live_grant_name(request), *overlap);
  request.record(grant.audit_record("rotate", request.user.name));
  return {{"grant", identity::Registry::Entry{grant}.to_json()}, {"token", token}};
}

json::Tree revoke_grant(Request& request) {
  request.record(identity::Registry(request.context.store)
                     .revoke(live_grant_name(request))
                     .audit_record("revoke", request.user.name));
  return json::Tree::object();
}

json::Tree list_connections(Request& request) {
  return json::array_of(
      identity::Connections(request.context.store).list(request.text("server"), request.text("caller")),
      &identity::Connection::to_json);
}

json::Tree disconnect(Request& request) {
  identity::Connections connections(request.context.store);
  const auto found = connections.list(request.text("server"), request.required("caller"));
  if (found.empty()) throw Problem(404, "there is no such connection; it may have ended already");
  for (const identity::Connection& each : found) {
    connections.remove(each.server, each.caller_id);
    request.record(each.audit_record("disconnect", request.user.name));
  }
  return json::Tree::object();
}

}  // namespace callgate::admin
