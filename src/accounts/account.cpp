#include "account.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <thread>

#include "callgate/base/crypto.h"
#include "callgate/os/log.h"

namespace callgate::accounts {
namespace {

/// A provider spends the refresh token whether or not its answer is awaited, so giving up loses the account.
constexpr std::chrono::seconds kRefreshTimeout{45};

std::string purpose_of(const Settings& settings, const std::string& caller_id) {
  return fmt::format("account v1 {} {}{} {}", settings.server, settings.url.origin(), settings.url.path(),
                     caller_id);
}

/// Keeps other processes from spending the same refresh token. It ends by itself if its holder dies.
class RenewalLock {
 public:
  RenewalLock(store::Store& store, std::string key)
      : store_(store),
        put_{"renewals v1", std::move(key), crypto::to_hex(crypto::random_bytes(8)),
             kRefreshTimeout + 2 * oauth::Web::kTimeout, false},
        is_held_(store.run_or_throw(put_).status == store::Outcome::Status::done) {}
  RenewalLock(const RenewalLock&) = delete;
  RenewalLock& operator=(const RenewalLock&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory could throw
  ~RenewalLock() {
    if (is_held_)
      store_.run(store::Put{.collection = put_.collection, .key = put_.key, .expected = put_.value});
  }

  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  store::Store& store_;
  store::Put put_;
  bool is_held_;
};

/// Returns why it has lapsed, or nothing.
std::string refresh(const Settings& settings, oauth::SignIn& sign_in) {
  const bool is_own_client = sign_in.client.id == settings.login.client.id;
  if (is_own_client) sign_in.client.secret = settings.login.client.secret;
  try {
    oauth::Web web(settings.egress, {}, kRefreshTimeout);
    sign_in.renew(web);
    return {};
  } catch (const oauth::SignInExpired& cause) {
    // A wrong secret in the config must not cost everybody their connection.
    if (cause.is_about_client && is_own_client) throw;
    return cause.what();
  }
}

/// A refresh token that has been spent is the only one, so the store gets several tries.
void save_with_retries(store::Store& store, const identity::Connection& connection, const std::string& sealed,
                       const std::string& expected) {
  constexpr int kTries = 5;
  for (int tried = 1;; ++tried) {
    try {
      identity::Connections(store).save(connection, sealed, expected);
      return;
    } catch (const store::Unavailable&) {
      if (tried == kTries) throw;
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
  }
}

}  // namespace

std::optional<Account> Account::open(const Settings& settings, const std::string& caller_id,
                                     std::string_view sealed) {
  const auto text = settings.cipher->open(purpose_of(settings, caller_id), sealed);
  if (!text) return std::nullopt;
  const json::Owned all = json::parse(*text);
  const json::Value root = all.value();
  return Account{identity::Connection::from_json(root), oauth::SignIn::from_json(root["sign_in"]),
                 Time(Duration(root["saved"].whole_number().value_or(0)))};
}

std::string Account::seal(const Settings& settings) const {
  json::Tree all = connection.to_json();
  all["saved"] = wall_clock().time_since_epoch().count();
  all["sign_in"] = sign_in.to_json();
  if (sign_in.client.id == settings.login.client.id) all["sign_in"].erase("client_secret");
  return settings.cipher->seal(purpose_of(settings, connection.caller_id), json::dump(all));
}

bool Account::is_due(const identity::Caller& caller, Time now) const {
  return !sign_in.is_usable(now) || (sign_in.can_renew() && sign_in.is_due(now)) ||
         now - saved >
             (connection.caller == caller.name ? Duration(std::chrono::days(1)) : std::chrono::minutes(1));
}

bool renew(const Settings& settings, store::Store& store, audit::Log& audit, const identity::Caller& caller,
           const std::string& refused) {
  const RenewalLock lock(store, settings.server + " " + caller.id);
  if (!lock.is_held()) return false;
  const auto stored = store.run_or_throw(identity::Connections::query(settings.server, caller.id)).items;
  auto account = stored.empty() ? std::nullopt : Account::open(settings, caller.id, stored.front().value);
  if (!account) return true;
  oauth::SignIn& sign_in = account->sign_in;
  const Time now = wall_clock();
  const bool is_spent = sign_in.access_token == refused || !sign_in.is_usable(now);
  const std::string lapse =
      is_spent || (sign_in.can_renew() && sign_in.is_due(now)) ? refresh(settings, sign_in) : "";
  account->connection.caller = caller.name;
  if (lapse.empty()) {
    save_with_retries(store, account->connection, account->seal(settings), stored.front().value);
  } else if (identity::Connections(store).remove(settings.server, caller.id, stored.front().value)) {
    log::info("the account of {} at {} has lapsed: {}", caller.name, settings.server, lapse);
    audit.append(account->connection.audit_record("disconnect", sign_in.resource.issuer));
  }
  return true;
}

oauth::SignIn exchange_token(const Settings& settings, const std::string& token) {
  const std::string type = "urn:ietf:params:oauth:token-type:";
  const Exchange wanted = settings.exchange.value_or(Exchange());
  oauth::Web web(settings.egress);
  auto sign_in = oauth::SignIn::begin({wanted.resource},
                                      oauth::Provider::discover(web, settings.login.issuer), settings.login);
  const oauth::Answer answer =
      sign_in.redeem(web, {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                           {"subject_token", token},
                           {"subject_token_type", type + "access_token"},
                           {"requested_token_type", type + "access_token"},
                           {"audience", wanted.audience},
                           {"scope", sign_in.resource.scope}});
  const auto issued = answer["issued_token_type"].string();
  if (sign_in.access_token == token ||
      !(issued.empty() || issued == type + "access_token" || issued == type + "jwt"))
    throw std::runtime_error(settings.login.issuer + " gave no new access token");
  sign_in.refresh_token.clear();
  return sign_in;
}

}  // namespace callgate::accounts
