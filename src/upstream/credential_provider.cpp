#include "credential_provider.h"

namespace callgate::upstream {

gate::CredentialsPtr CredentialProvider::credentials_for(const identity::CallerPtr& caller) {
  static const auto kPending =
      std::make_shared<const gate::CallerCredentials>(gate::CallerCredentials{.is_pending = true});
  if (!settings_.target.tokens) return with_token(caller, nullptr);
  auto token = settings_.target.tokens->peek(caller);
  return token ? with_token(caller, std::move(token)) : kPending;
}

void CredentialProvider::fetch_credentials(const identity::CallerPtr& caller,
                                           const std::function<void(gate::CredentialsPtr)>& done) {
  settings_.target.tokens->await(caller,
                                 lifetime_.guard(mailbox_, [this, caller, done](accounts::TokenPtr token) {
                                   done(with_token(caller, std::move(token)));
                                 }));
}

gate::CredentialsPtr CredentialProvider::with_token(const identity::CallerPtr& caller,
                                                    accounts::TokenPtr token) {
  auto& credentials = credentials_by_caller_[caller];
  if (!credentials || credentials->token != token) {
    auto filled =
        std::make_shared<gate::CallerCredentials>(settings_.per_caller.fill(*caller, settings_.launch));
    filled->token = std::move(token);
    credentials = std::move(filled);
  }
  if (!forget_.is_set()) forget_.set(kKeptFor);
  return credentials;
}

std::string CredentialProvider::link_for(const identity::Caller& caller) const {
  const auto& tokens = settings_.target.tokens;
  return tokens && !tokens->settings().exchange ? tokens->settings().link_for(caller.id) : "";
}

}  // namespace callgate::upstream
