#include <algorithm>

#include "callgate/document/fields.h"
#include "keys.h"
#include "sections.h"

namespace callgate::config {
namespace {

std::optional<accounts::Exchange> read_exchange(const Values& own, const Url& server, ConfigReader& reader) {
  const document::Node* node = own.node("exchange");
  if (node == nullptr) return std::nullopt;
  accounts::Exchange exchange;
  if (node->is(document::Node::Kind::map)) {
    const Values values = reader.read(*node, "oauth.exchange", kExchangeKeys);
    exchange = {values.text("audience"), values.text("resource")};
  } else if (!document::read_boolean(*node, "oauth.exchange", reader.report).value_or(false)) {
    return std::nullopt;
  }
  if (exchange.audience.empty() && exchange.resource.empty())
    exchange.resource = server.origin().append(server.path());
  return exchange;
}

}  // namespace

std::optional<accounts::Settings> read_accounts(const Values& own, const Config& config, const Server& server,
                                                ConfigReader& reader) {
  if (!server.bearer) return std::nullopt;
  const oauth::BearerSettings& bearer = *server.bearer;
  accounts::Settings settings{server.route, bearer.server, bearer.login_options, bearer.egress,
                              read_exchange(own, bearer.server, reader)};
  if (!own.toggle("per-caller") && !settings.exchange) return std::nullopt;
  const auto refuse = [&](const std::string& why) {
    own.complain(settings.exchange ? "exchange" : "per-caller", why);
  };
  if (settings.login.as_machine || (own.toggle("per-caller") && settings.exchange))
    refuse("per_caller, exchange and client_credentials are three ways to get a token; keep one");
  if (!oauth::is_private_channel(settings.url))
    refuse("callers' tokens would travel to the server unencrypted; use its https URL");
  if (!config.auth.tell_callers_apart()) refuse("callers cannot be told apart; add auth.grants or auth.jwt");
  if (settings.exchange && config.auth.issuers.empty()) refuse("only a JWT can be exchanged; add auth.jwt");
  if (settings.exchange && (!own.has("issuer") || !own.has("client-id")))
    refuse(
        "callers' own tokens must go only where you say; give oauth.issuer, and callgate's oauth.client_id "
        "there");
  return settings;
}

void read_account_keys(const Values& common, Config& config) {
  constexpr std::size_t kShortestKey = 32;
  config.state_keys = common.one_or_more("state-key");
  if (std::ranges::any_of(config.state_keys,
                          [](const std::string& key) { return key.size() < kShortestKey; }))
    common.complain("state-key", "state.key has under 32 characters; make one with `openssl rand -hex 32`");
  if (std::ranges::none_of(config.servers, &Server::connects_accounts) || !config.listener) return;
  if (config.state.redis && !common.has("state-key"))
    common.complain("state-dsn",
                    "callers' tokens are encrypted with a key that every daemon needs; make one with "
                    "`openssl rand -hex 32`, and give it as state.key");
  const auto own = Url::parse(config.public_url);
  if (own ? !oauth::is_private_channel(*own) : !is_loopback_host(config.listener->address().host()))
    common.complain("public-url",
                    "people connect their accounts in a browser; give the https URL by which they reach the "
                    "listener as public_url");
  for (const identity::Issuer& issuer : config.auth.issuers) {
    if (issuer.client.id.empty())
      common.warn("jwt", fmt::format("to connect an account, callers from {} must paste their token; give "
                                     "that issuer a client_id, so that they can sign in instead",
                                     issuer.issuer));
  }
}

}  // namespace callgate::config
