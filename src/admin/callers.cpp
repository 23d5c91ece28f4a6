#include "callers.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/unicode.h"
#include "callgate/identity/grant.h"
#include "callgate/policy/pattern.h"

namespace callgate::admin {
namespace {

using identity::Caller;

const identity::Issuer* issuer_of(const config::Config& config, std::string_view name) {
  const auto& issuers = config.auth.issuers;
  const auto found = std::ranges::find_if(
      issuers, [name](const identity::Issuer& each) { return name.starts_with(each.prefix + ":"); });
  return found != issuers.end() ? &*found : nullptr;
}

const Caller kTokenHolder{.id = "token", .name = "token", .kind = Caller::Kind::token};

}  // namespace

std::vector<Caller> callers_matching(const config::Config& config, store::Store* store,
                                     const std::string& pattern) {
  std::vector<Caller> callers;
  if (!config.auth.any()) callers.push_back(identity::kAnonymous);
  if (config.auth.token) callers.push_back(kTokenHolder);
  for (const identity::Issuer& issuer : config.auth.issuers) {
    if (const auto name = policy::overlap_of(pattern, issuer.prefix + ":*"))
      callers.push_back({.name = *name, .kind = Caller::Kind::jwt});
  }
  std::erase_if(callers, [&pattern](const Caller& caller) { return !policy::matches(pattern, caller.name); });
  if (!config.auth.grants || store == nullptr) return callers;
  identity::Registry registry(*store);
  for (const auto& [grant, last_used] : registry.list()) {
    if (policy::matches(text::lower(pattern), text::lower(grant.name)))
      callers.push_back(registry.caller_of(grant));
  }
  return callers;
}

Caller find_caller(const config::Config& config, store::Store* store, Caller named) {
  const std::string& name = named.name;
  if (issuer_of(config, name) != nullptr) {
    named.kind = Caller::Kind::jwt;
    named.id = issuer_of(config, name)->caller_id(name.substr(name.find(':') + 1));
    return named;
  }
  if (!named.roles.empty() || named.claims)
    throw std::invalid_argument("only a JWT's caller can be given roles or claims; a grant has its own");
  if (name == identity::kAnonymous.name && !config.auth.any()) return identity::kAnonymous;
  if (name == kTokenHolder.name && config.auth.token) return kTokenHolder;
  if (name == identity::kAnonymous.name)
    throw std::invalid_argument("this config lets nobody in unnamed; say which caller");
  if (!config.auth.grants || store == nullptr)
    throw identity::NoSuchGrant(fmt::format(
        "this config has no caller {}; `callgate access` shows those that it has", text::quote(name)));
  identity::Registry registry(*store);
  return registry.caller_of(registry.find(name));
}

}  // namespace callgate::admin
