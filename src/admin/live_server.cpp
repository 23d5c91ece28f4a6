#include "live_server.h"

#include "callgate/identity/connections.h"
#include "context.h"

namespace callgate::admin {
namespace {

std::optional<policy::Refusal> find_lack(const identity::Caller& caller, const config::Server& server,
                                         store::Store& store) {
  const auto refusal = [&caller](const char* rule, const std::string& lack) {
    return policy::Refusal{
        .code = policy::Code::denied, .rule = rule, .message = caller.name + lack, .by_gate = true};
  };
  if (server.connects_accounts() && identity::Connections(store).list(server.gate.name, caller.name).empty())
    return refusal("account", " has not connected an account at this server.");
  const upstream::CallerTemplates& templates = server.upstream.per_caller;
  if (!templates.empty() && !templates.fill(caller, server.upstream.launch).error.empty())
    return refusal("credentials", " has no credential for this server; callgate's log says what is missing.");
  return std::nullopt;
}

}  // namespace

std::shared_ptr<const Inventory::Scan> scan_of(Request& request, const config::Server& server, bool fresh) {
  const auto index = static_cast<std::size_t>(&server - request.view.config->servers.data());
  return request.context.inventory.scan(server, request.view.servers.at(index),
                                        *request.apart.at(server.gate.name), fresh, request.stop);
}

Forecast informed(Forecast forecast, Request& request, const config::Server& server) {
  insight::Live& live = forecast.live();
  live.can_record = request.context.audit.trouble().empty();
  if (const identity::Caller* caller = forecast.known_caller())
    live.lack_of_credentials = find_lack(*caller, server, request.context.store);
  const auto scan = std::make_shared<std::shared_ptr<const Inventory::Scan>>();
  live.definition_of = [scan, &request, &server](const std::string& tool) {
    if (!*scan) *scan = scan_of(request, server);
    return (*scan)->definition_of(tool);
  };
  return forecast;
}

}  // namespace callgate::admin
