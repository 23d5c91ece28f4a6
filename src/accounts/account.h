#pragma once

#include <optional>
#include <string>

#include "callgate/accounts/settings.h"
#include "callgate/audit/log.h"
#include "callgate/identity/caller.h"
#include "callgate/identity/connections.h"

namespace callgate::accounts {

/// One caller's tokens for one server.
struct Account {
  identity::Connection connection;
  oauth::SignIn sign_in;
  Time saved;

  /// Nothing if it was sealed for another caller, server or URL, or under another key.
  static std::optional<Account> open(const Settings& settings, const std::string& caller_id,
                                     std::string_view sealed);
  [[nodiscard]] std::string seal(const Settings& settings) const;

  /// Whether renew() has something to do. One that is in use is saved daily, which keeps it from expiring.
  [[nodiscard]] bool is_due(const identity::Caller& caller, Time now) const;
};

/// Refreshes a stored account if that is due, or if its token is the `refused` one, and removes it if it has
/// lapsed. False if another process is at it. It blocks, and throws std::runtime_error.
bool renew(const Settings& settings, store::Store& store, audit::Log& audit, const identity::Caller& caller,
           const std::string& refused);

/// It blocks, and throws std::runtime_error.
oauth::SignIn exchange_token(const Settings& settings, const std::string& token);

}  // namespace callgate::accounts
