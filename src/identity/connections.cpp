#include "callgate/identity/connections.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "callgate/base/text.h"
#include "callgate/json/owned.h"

namespace callgate::identity {
namespace {

constexpr const char* kConnectionIndex = "connections v1";

std::string accounts_of(const std::string& caller_id) {
  return "accounts v1 " + caller_id;
}

}  // namespace

Connection Connection::from_json(json::Value stored) {
  return {std::string(stored["server"].string()), std::string(stored["caller_id"].string()),
          std::string(stored["caller"].string()),
          TimeZone().parse(stored["connected"].string()).value_or(Time())};
}

json::Tree Connection::to_json() const {
  return {{"caller", caller},
          {"caller_id", caller_id},
          {"server", server},
          {"connected", format_instant(connected)}};
}

json::Members Connection::audit_record(std::string_view action, std::string_view by) const {
  json::Members record;
  return record.text("type", "admin")
      .text("action", action)
      .text("server", server)
      .text("caller", caller)
      .text("by", by);
}

store::Get Connections::query(const std::string& server, const std::string& caller_id) {
  return {accounts_of(caller_id), {server}};
}

bool Connections::save(const Connection& connection, std::string sealed, std::string expected) {
  const bool is_removal = sealed.empty();
  const store::Put put{.collection = accounts_of(connection.caller_id),
                       .key = connection.server,
                       .value = std::move(sealed),
                       .life = kLife,
                       .expected = std::move(expected)};
  if (store_.run_or_throw(put).status != store::Outcome::Status::done) return false;
  store_.run_or_throw(store::Put{kConnectionIndex, connection.server + " " + connection.caller_id,
                                 is_removal ? "" : json::dump(connection.to_json()), kLife});
  return true;
}

bool Connections::remove(const std::string& server, const std::string& caller_id, std::string expected) {
  return save({server, caller_id}, "", std::move(expected));
}

void Connections::remove_all_of(const std::string& caller_id) {
  for (const store::Item& item : store_.run_or_throw(store::Get{accounts_of(caller_id)}).items)
    remove(item.key, caller_id);
}

std::vector<Connection> Connections::list(std::string_view server, std::string_view caller) {
  std::vector<Connection> all;
  for (const store::Item& item : store_.run_or_throw(store::Get{kConnectionIndex}).items) {
    Connection each = Connection::from_json(json::parse(item.value).value());
    if ((server.empty() || each.server == server) && (caller.empty() || text::iequals(each.caller, caller)))
      all.push_back(std::move(each));
  }
  std::ranges::sort(all, {}, [](const Connection& each) { return std::tie(each.caller, each.server); });
  return all;
}

}  // namespace callgate::identity
