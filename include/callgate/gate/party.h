#pragma once

#include <string_view>
#include <vector>

#include "callgate/identity/caller.h"
#include "callgate/policy/decide.h"

namespace callgate::gate {

/// Whose message it is, and to which server.
struct Party {
  std::string_view server;
  const identity::Caller* caller = &identity::kAnonymous;
  std::string_view session;  ///< callgate's own nonce, or empty
  std::string_view address;

  /// Records and spans show only this much, which does not let a reader use the session.
  [[nodiscard]] std::string_view short_session() const { return session.substr(0, 12); }

  [[nodiscard]] policy::Caller as_seen_by_policy() const {
    return {.name = caller->name,
            .roles = caller->roles,
            .claims = caller->claims ? caller->claims->value() : json::Value(),
            .narrowing = caller->narrowing.get()};
  }

  /// Each of these takes in the policy of the caller's grant, if it has one.
  [[nodiscard]] std::vector<const policy::File*> files(const policy::Policy& policy,
                                                       policy::Mode mode) const {
    return policy::files_for(policy, as_seen_by_policy(), mode);
  }
  [[nodiscard]] bool has_guards(const policy::Policy& policy) const {
    return has(&policy::Policy::has_guards, policy);
  }
  [[nodiscard]] bool has_shadow(const policy::Policy& policy) const {
    return has(&policy::Policy::has_shadow, policy);
  }
  [[nodiscard]] bool has(bool policy::Policy::* trait, const policy::Policy& policy) const {
    return policy.*trait || (caller->narrowing && *caller->narrowing.*trait);
  }
};

}  // namespace callgate::gate
