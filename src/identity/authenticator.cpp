#include "callgate/identity/authenticator.h"

#include <algorithm>

#include "callgate/base/crypto.h"

namespace callgate::identity {

bool Realm::vouches_for(const Caller& caller) const {
  switch (caller.kind) {
    case Caller::Kind::anonymous: return !auth.any();
    case Caller::Kind::token: return auth.token && auth.token->digest() == caller.origin;
    case Caller::Kind::grant: return auth.grants;
    case Caller::Kind::jwt: break;
  }
  return std::ranges::any_of(auth.issuers, [&](const Issuer& issuer) {
    if (issuer.signature == caller.origin) return true;
    if (!caller.origin.starts_with(issuer.trust)) return false;
    // Its token's signature still counts, so it stays if its claims would make it no other caller.
    const Jwt jwt{.algorithm = issuer.algorithms.front(), .claims = caller.claims};
    const auto now = jwt.read_caller(issuer, public_url, *caller.expires - Duration(1)).caller;
    return now && now->name == caller.name && now->roles == caller.roles &&
           std::ranges::all_of(caller.servers,
                               [&now](const std::string& server) { return now->may_use(server, {}); });
  });
}

void Authenticator::adopt(std::shared_ptr<const Realm> realm) {
  realm_ = std::move(realm);
  remembered_.clear();
  if (const auto& token = realm_->auth.token)
    token_holder_ = std::make_shared<Caller>(
        Caller{.id = "token", .name = "token", .kind = Caller::Kind::token, .origin = token->digest()});
}

bool Authenticator::knows(const Caller& caller) const {
  return realm_->vouches_for(caller) && (caller.kind != Caller::Kind::grant || grants_.knows(caller));
}

std::optional<Verdict> Authenticator::check(std::string_view token) {
  const AuthConfig& auth = realm_->auth;
  if (!auth.any()) return Verdict{anonymous()};
  if (token.empty()) return Verdict::invalid("the bearer token is missing");
  if (auth.token && auth.token->matches(token)) return Verdict{token_holder_};
  if (auth.grants && !Grant::slot_in(token).empty()) {
    auto caller = grants_.recognise(token);
    return caller ? std::optional(Verdict{std::move(caller)}) : std::nullopt;
  }
  return check_jwt(token, false);
}

void Authenticator::look_up(const std::string& token, OnVerdict done) {
  const auto jwt = Jwt::parse(token);
  KeySource* source = jwt ? source_of(*jwt) : nullptr;
  if (source == nullptr) {
    grants_.look_up(token, done);
    return;
  }
  source->refresh([this, mailbox = loop_.mailbox(), token, done = std::move(done)] {
    mailbox.post([this, token, done] { done(check_jwt(token, true).value_or(Verdict())); });
  });
}

KeySource* Authenticator::source_of(const Jwt& jwt) const {
  for (const auto& source : realm_->key_sources) {
    if (source->issuer().issuer == jwt["iss"].string()) return source.get();
  }
  return nullptr;
}

std::optional<Verdict> Authenticator::check_jwt(std::string_view token, bool keys_are_fresh) {
  const Time now = wall_clock();
  std::string digest = crypto::sha256(token);
  if (const auto found = remembered_.find(digest); found != remembered_.end() && now < found->second.until)
    return Verdict{found->second.caller};

  const auto jwt = realm_->key_sources.empty() ? std::nullopt : Jwt::parse(token);
  if (!jwt) return Verdict::invalid("the bearer token is wrong");
  KeySource* source = source_of(*jwt);
  if (source == nullptr) return Verdict::invalid("the token's issuer is not accepted");
  Verdict verdict = jwt->read_caller(source->issuer(), realm_->public_url, now);
  const auto keys = source->keys();
  if (verdict.status == 401 && keys && keys->verifies(*jwt))
    verdict.holder = jwt->caller_name(source->issuer());
  if (verdict.status == 401) return verdict;
  if (!keys || !keys->verifies(*jwt)) {
    if (!keys_are_fresh) return std::nullopt;
    return keys ? Verdict::invalid("the token is not signed by its issuer")
                : Verdict{nullptr, 503, "the keys of the token's issuer cannot be fetched just now"};
  }
  if (!verdict.caller) verdict.holder = jwt->caller_name(source->issuer());
  if (remembered_.size() == kMostRemembered) remembered_.clear();
  if (verdict.caller)
    remembered_[std::move(digest)] = {verdict.caller,
                                      std::min<Time>(*verdict.caller->expires, now + kRememberedFor)};
  return verdict;
}

}  // namespace callgate::identity
