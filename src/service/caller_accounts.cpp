#include "caller_accounts.h"

#include <algorithm>

#include "callgate/identity/key_file.h"

namespace callgate::service {

void CallerAccounts::load_keys(const config::Config& config) {
  if (std::ranges::none_of(config.servers, &config::Server::connects_accounts)) return;
  auto keys = config.state_keys;
  if (keys.empty())
    keys = {identity::load_key(config.state_dir, "accounts",
                               "after which callers must connect their accounts again")};
  cipher_ = std::make_shared<crypto::Cipher>(std::move(keys));
}

accounts::Settings CallerAccounts::completed(accounts::Settings settings) const {
  settings.public_url = public_url_;
  settings.cipher = cipher_;
  return settings;
}

std::shared_ptr<accounts::Tokens> CallerAccounts::tokens_for(const accounts::Settings& settings) const {
  return std::make_shared<accounts::Tokens>(completed(settings),
                                            accounts::Tokens::Services{store_, audit_, renewals_});
}

std::shared_ptr<const accounts::Portal> CallerAccounts::portal_for(const config::Config& config) const {
  auto portal = std::make_shared<accounts::Portal>(
      accounts::Portal{.public_url = public_url_, .cipher = cipher_, .services = {store_, audit_, pages_}});
  std::ranges::copy_if(config.auth.issuers, std::back_inserter(portal->issuers),
                       [](const identity::Issuer& issuer) { return !issuer.client.id.empty(); });
  for (const config::Server& server : config.servers) {
    if (server.accounts && !server.accounts->exchange)
      portal->servers.emplace(server.route, completed(*server.accounts));
  }
  return portal->servers.empty() ? nullptr : portal;
}

void CallerAccounts::stop() {
  pages_->stop();
  renewals_->stop();
}

}  // namespace callgate::service
