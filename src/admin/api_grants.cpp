#include <algorithm>

#include "api.h"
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

}  // namespace

json::Tree list_grants(Request& request) {
  return json::array_of(identity::Registry(request.context.store).list(),
                        &identity::Registry::Entry::to_json);
}

json::Tree create_grant(Request& request) {
  identity::Grant grant{.name = request.required("name"),
                        .servers = read_terms(request, "servers"),
                        .roles = read_terms(request, "roles"),
                        .by = request.user.name,
                        .created = wall_clock()};
  const auto is_known = [&request](const std::string& name) {
    return name == "*" || request.find_server(name) != nullptr;
  };
  if (grant.servers.empty() || !std::ranges::all_of(grant.servers, is_known))
    request.refuse("servers", "a list of names that /api/servers has, or [\"*\"] for all");
  if (request.has("expires")) {
    const Duration life = parse_duration(request.text("expires")).value_or(Duration());
    if (life == Duration()) request.refuse("expires", "how long it lasts, such as 12h or 90d");
    grant.expires = grant.created + life;
  }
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

json::Tree revoke_grant(Request& request) {
  identity::Registry registry(request.context.store);
  const std::string& name = request.parameters.front();
  if (request.context.store
          .run_or_throw(store::Get{identity::Grant::kCollection, {identity::Grant::slot_for(name)}})
          .items.empty())
    throw Problem(404, "there is no such grant; it may have expired, or been revoked already");
  request.record(registry.revoke(name).audit_record("revoke", request.user.name));
  return json::Tree::object();
}

}  // namespace callgate::admin
