#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/base/budget.h"
#include "callgate/base/calendar.h"
#include "callgate/json/owned.h"

namespace callgate::policy {
struct Policy;
}

namespace callgate::identity {

struct Caller {
  enum class Kind : std::uint8_t { anonymous, token, grant, jwt };

  /// Stable and unique; sessions and counters are keyed by it.
  std::string id;
  std::string name;
  std::vector<std::string> roles;
  Kind kind = Kind::anonymous;
  /// The servers that its credential is for, or `*`.
  std::vector<std::string> servers{"*"};
  std::shared_ptr<const json::Owned> claims;
  /// A grant's own policy.
  std::shared_ptr<const policy::Policy> narrowing;
  /// When a JWT ends.
  std::optional<Time> expires;
  /// A digest of the settings that admitted it, which a reload may withdraw.
  std::string origin;
  /// A JWT itself, which may be exchanged for a server's token.
  std::string token;

  [[nodiscard]] bool authenticated() const { return kind != Kind::anonymous; }
  /// One person or agent, where the other kinds are everybody.
  [[nodiscard]] bool is_individual() const { return kind >= Kind::grant; }
  /// Its share of a budget. Callers who are everybody have all of it.
  [[nodiscard]] Account account_in(Budget& budget) const {
    return {budget, is_individual() ? std::hash<std::string>()(id) | 1U : Budget::kNobody};
  }
  /// Whether it may use a server that wants one of `wanted_roles`, if there are any.
  [[nodiscard]] bool may_use(std::string_view server, const std::vector<std::string>& wanted_roles) const;
};

using CallerPtr = std::shared_ptr<const Caller>;
using CallerTest = std::function<bool(const Caller& caller)>;

/// Everyone who is not authenticated.
inline const Caller kAnonymous{"anonymous", "anonymous"};

/// It counts no references, which threads would contend for.
inline CallerPtr anonymous() {
  return {CallerPtr(), &kAnonymous};
}

/// Dots lead into nested claims, and keys may have dots too. At each level the longest key is meant.
json::Value find_claim(json::Value claims, std::string_view name);

}  // namespace callgate::identity
