#include "callgate/accounts/connecting.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "account.h"
#include "callgate/identity/grant.h"
#include "callgate/identity/openid.h"

namespace callgate::accounts {
namespace {

constexpr std::string_view kFlowPurpose = "flow v1";

}  // namespace

const identity::Issuer& Connecting::issuer_called(std::string_view prefix) const {
  const auto found = std::ranges::find(portal_.issuers, prefix, &identity::Issuer::prefix);
  if (found == portal_.issuers.end())
    throw std::runtime_error("that identity provider is not offered; open the link again");
  return *found;
}

const Settings& Connecting::server_called(const std::string& name) const {
  const auto found = portal_.servers.find(name);
  if (found == portal_.servers.end())
    throw std::runtime_error("no server of that name has accounts to connect; check the address");
  return found->second;
}

Step Connecting::redirect_to(const Intent& intent, const oauth::Authorization& authorization,
                             json::Tree flow) const {
  constexpr std::size_t kLongestCookie = 4000;
  flow.update({{"server", intent.server},
               {"tag", intent.tag},
               {"until", (wall_clock() + identity::kSignInTime).time_since_epoch().count()},
               {"authorization", authorization.to_json()}});
  std::string cookie = portal_.cipher->seal(kFlowPurpose, json::dump(flow));
  if (cookie.size() > kLongestCookie)
    throw std::runtime_error(
        "the client and its scopes do not fit in a cookie; the operator should name a client, or fewer "
        "scopes");
  return {.status = 303, .location = authorization.url(), .cookie = std::move(cookie)};
}

Step Connecting::identify(const Intent& intent, const std::string& prefix) const {
  const identity::Issuer& issuer = issuer_called(prefix);
  oauth::Web web(issuer.egress);
  return redirect_to(intent,
                     identity::ask_who(web, issuer, "openid", portal_.public_url + std::string(kReturnPath)),
                     {{"issuer", prefix}});
}

Step Connecting::go_on_as(const Intent& intent, const std::string& caller_id, const std::string& name) const {
  const Settings& settings = server_called(intent.server);
  audit::Log& log = portal_.services.audit;
  if (intent.tag.empty()) {
    identity::Connections(portal_.services.store).remove(intent.server, caller_id);
    log.append(identity::Connection{intent.server, caller_id, name}
                   .audit_record("disconnect", name)
                   .text("address", address_));
    return {200, "Disconnected",
            fmt::format("callgate no longer has the account of {} at {}.", name, intent.server)};
  }
  if (intent.tag != settings.tag_of(caller_id)) {
    if (!log.refusals().count({caller_id, name, intent.server, "", "auth"}, net::Clock::now()))
      log.append(audit::record("auth")
                     .text("server", intent.server)
                     .text("caller", name)
                     .text("address", address_)
                     .number("status", 403)
                     .text("reason", "the link to connect is another caller's"));
    return {403, "This link is not yours",
            fmt::format("It was made for another caller than {}, so nothing was connected. If somebody sent "
                        "it to you, they may have wanted your account. Use only a link from your own agent.",
                        name)};
  }
  oauth::Web web(settings.egress);
  return redirect_to(intent,
                     {web, settings.url, settings.login, portal_.public_url + std::string(kReturnPath)},
                     {{"caller_id", caller_id}, {"caller", name}});
}

Step Connecting::come_back(std::string_view cookie, Form query) const {
  const json::Owned opened = json::parse(portal_.cipher->open(kFlowPurpose, cookie).value_or(""));
  const json::Value flow = opened.value();
  const auto words = [flow](std::string_view key) { return std::string(flow[key].string()); };
  if (flow["title"].given() && words("state") == query["state"])
    return {static_cast<int>(flow["status"].whole_number().value_or(200)), words("title"), words("words")};
  oauth::Authorization authorization(flow["authorization"]);
  if (!authorization.is_answered_by(query) ||
      Time(Duration(flow["until"].whole_number().value_or(0))) < wall_clock())
    return {403, "This sign-in is not yours",
            "It was not begun in this browser, or it has taken over 15 minutes, so nothing was connected. "
            "Open the link from your own agent again."};
  const std::string state = query["state"];
  Step step = redeem(flow, std::move(authorization), std::move(query));
  // A reload must show the same page, since a provider revokes the tokens of a code that is redeemed twice.
  if (step.location.empty())
    step.cookie = portal_.cipher->seal(
        kFlowPurpose,
        json::dump(
            {{"state", state}, {"status", step.status}, {"title", step.title}, {"words", step.words}}));
  return step;
}

Step Connecting::redeem(json::Value flow, oauth::Authorization authorization, Form query) const {
  const auto words = [flow](std::string_view key) { return std::string(flow[key].string()); };
  const Intent intent{words("server"), words("tag")};
  if (query.contains("error") && query["error"] == "access_denied")
    return {403, "Nothing was done", "The sign-in was declined. To go on after all, open the link again."};
  if (!flow["issuer"].given())
    return connect(server_called(intent.server),
                   {intent.server, words("caller_id"), words("caller"), wall_clock()},
                   std::move(authorization), std::move(query));
  identity::Issuer issuer = issuer_called(words("issuer"));
  issuer.roles_claim.clear();
  oauth::Web web(issuer.egress);
  const identity::Jwt person = identity::learn_who(web, issuer, std::move(authorization), std::move(query));
  if (person.caller_name(issuer).empty()) issuer.name_claim = "sub";
  return go_on_as(intent, issuer.caller_id(person["sub"].string()), person.caller_name(issuer));
}

Step Connecting::connect(const Settings& settings, const identity::Connection& connection,
                         oauth::Authorization authorization, Form query) const {
  store::Store& store = portal_.services.store;
  oauth::Web web(settings.egress);
  const Account account{connection, authorization.finish(web, std::move(query))};
  if (connection.caller_id.starts_with("grant:") &&
      identity::Registry(store).find(connection.caller).caller_id() != connection.caller_id)
    throw std::runtime_error("your grant has ended meanwhile");
  if (!portal_.services.audit
           .append(connection.audit_record("connect", connection.caller).text("address", address_))
           .empty())
    throw std::runtime_error("the audit log cannot be written; tell the operator");
  identity::Connections(store).save(connection, account.seal(settings));
  return {200, "Connected",
          fmt::format("Calls of {} to {} now use your account. You can close this page, and go back to your "
                      "agent. To disconnect, open {}.",
                      connection.caller, connection.server, settings.page())};
}

}  // namespace callgate::accounts
