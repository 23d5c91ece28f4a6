#include "callgate/accounts/tokens.h"

#include <fmt/format.h>

#include <thread>

#include "account.h"
#include "callgate/os/log.h"

namespace callgate::accounts {
namespace {

TokenPtr lacking(Token::Lack lack, std::string why) {
  return std::make_shared<Token>("", lack, std::move(why));
}

}  // namespace

struct Tokens::Entry {
  explicit Entry(const identity::Caller& whose)
      : caller{.id = whose.id, .name = whose.name, .token = whose.token} {}

  [[nodiscard]] bool is_usable() const {
    return account && account->sign_in.is_usable(wall_clock()) && !token->was_refused;
  }

  void take(std::optional<Account> latest) {
    account = std::move(latest);
    if (account && (!token || token->value != account->sign_in.access_token))
      token = std::make_shared<Token>(account->sign_in.access_token);
  }

  const identity::Caller caller;
  std::optional<Account> account;
  std::string sealed;
  TokenPtr token;
  /// Why the last renewal has failed.
  TokenPtr failure;
  /// When the latest poll began, and the latest that was answered.
  net::Clock::time_point polled;
  net::Clock::time_point confirmed;
  net::Clock::time_point next_try;
  net::Clock::time_point heeds_refusal_from;
  bool is_polling = false;
  bool is_renewing = false;
  std::vector<Done> waiting;
};

TokenPtr Tokens::why_impossible(const identity::Caller& caller) const {
  if (settings_.exchange && caller.token.empty())
    return lacking(
        Token::Lack::not_possible,
        "This server takes only callers who have signed in with the identity provider. Ask the operator.");
  return caller.is_individual() ? nullptr
                                : lacking(Token::Lack::not_possible,
                                          "Each caller has its own account at this server, and your token is "
                                          "a shared one. Ask the operator for a grant.");
}

Tokens::EntryPtr Tokens::entry_for(const identity::Caller& caller) {
  const std::string& key = settings_.exchange ? caller.token : caller.id;
  if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
  if (const auto now = net::Clock::now(); now >= next_sweep_) {
    next_sweep_ = now + std::chrono::minutes(1);
    std::erase_if(entries_, [now](const auto& each) { return now - each.second->polled > kForgottenAfter; });
  }
  if (entries_.size() == kMostKept) entries_.clear();
  return entries_[key] = std::make_shared<Entry>(caller);
}

TokenPtr Tokens::peek(const identity::CallerPtr& caller) {
  if (auto impossible = why_impossible(*caller)) return impossible;
  Lock lock(mutex_);
  const EntryPtr entry = entry_for(*caller);
  const auto now = net::Clock::now();
  if (now - entry->confirmed > kTrustedFor || !entry->is_usable()) return nullptr;
  TokenPtr token = entry->token;
  if (now - entry->polled > kPollInterval && !entry->is_polling) poll(entry, std::move(lock));
  return token;
}

void Tokens::await(const identity::CallerPtr& caller, Done done) {
  if (const auto impossible = why_impossible(*caller)) {
    done(impossible);
    return;
  }
  Lock lock(mutex_);
  const EntryPtr entry = entry_for(*caller);
  entry->waiting.push_back(std::move(done));
  if (!entry->is_polling) poll(entry, std::move(lock));
}

void Tokens::poll(const EntryPtr& entry, Lock lock) {
  const auto asked = entry->polled = net::Clock::now();
  if (settings_.exchange) {
    entry->confirmed = asked;
    answer_or_renew(entry, std::move(lock));
    return;
  }
  entry->is_polling = true;
  lock.unlock();
  services_.store.submit(
      {identity::Connections::query(settings_.server, entry->caller.id)},
      [self = shared_from_this(), entry, asked](const std::vector<store::Outcome>& outcomes) {
        self->on_read(entry, asked, outcomes.front());
      });
}

void Tokens::on_read(const EntryPtr& entry, net::Clock::time_point asked, const store::Outcome& outcome) {
  Lock lock(mutex_);
  // A renewal has ended since it was asked, and has begun a later poll.
  if (asked != entry->polled) return;
  entry->is_polling = false;
  if (outcome.status != store::Outcome::Status::done) {
    answer(*entry,
           lacking(Token::Lack::unavailable,
                   "Your account cannot be looked up just now. Retry shortly, or tell the operator."),
           std::move(lock));
    return;
  }
  entry->confirmed = asked;
  const std::string sealed = outcome.items.empty() ? "" : outcome.items.front().value;
  if (std::exchange(entry->sealed, sealed) != sealed) {
    entry->take(Account::open(settings_, entry->caller.id, sealed));
    if (!entry->account && !sealed.empty())
      log::warn(
          "the account of {} at {} was stored for another URL, or under another state.key, so it must be "
          "connected again",
          entry->caller.name, settings_.server);
  }
  answer_or_renew(entry, std::move(lock));
}

void Tokens::answer_or_renew(const EntryPtr& entry, Lock lock) {
  const auto now = net::Clock::now();
  const auto& account = entry->account;
  if (!account && !settings_.exchange) {
    const std::string why = fmt::format(
        "Your account at {} is not connected. Ask the user to open {} in a browser, and then try again.",
        settings_.server, settings_.link_for(entry->caller.id));
    answer(*entry, lacking(Token::Lack::not_connected, why), std::move(lock));
    return;
  }
  // A server that refuses new tokens too must not have them renewed for each call.
  if (account && !entry->is_renewing && now < entry->heeds_refusal_from && now >= entry->next_try)
    entry->token->was_refused = false;
  const bool is_due = !account || !entry->is_usable() ||
                      (settings_.exchange ? account->sign_in.is_due(wall_clock())
                                          : account->is_due(entry->caller, wall_clock()));
  if (is_due && !entry->is_renewing && now >= entry->next_try) {
    entry->is_renewing = true;
    services_.pool->run(settings_.server,
                        [self = shared_from_this(), entry, now,
                         refused = account && entry->token->was_refused ? entry->token->value : ""] {
                          self->obtain(entry, refused, now);
                        });
  }
  if (entry->is_usable()) {
    answer(*entry, entry->token, std::move(lock));
  } else if (!entry->is_renewing) {
    answer(*entry, entry->failure, std::move(lock));
  }
}

void Tokens::answer(Entry& entry, TokenPtr token, Lock lock) {
  const auto waiting = std::exchange(entry.waiting, {});
  const TokenPtr given = std::move(token);
  lock.unlock();
  for (const Done& done : waiting) done(given);
}

void Tokens::obtain(const EntryPtr& entry, const std::string& refused, net::Clock::time_point asked) {
  // Without a pause after a success, a token that is stale on arrival would be renewed for ever.
  constexpr Duration kPause{100};
  Duration pause = kPause;
  bool is_done = true;
  auto lack = Token::Lack::unavailable;
  std::optional<Account> exchanged;
  try {
    if (net::Clock::now() - asked > kLongestQueued)
      throw std::runtime_error("the identity provider is too slow with the requests before it");
    if (settings_.exchange) {
      exchanged = Account{.sign_in = exchange_token(settings_, entry->caller.token)};
    } else {
      is_done = renew(settings_, services_.store, services_.audit, entry->caller, refused);
    }
  } catch (const std::runtime_error& error) {
    log::warn("cannot get a token for {} at {}: {}", entry->caller.name, settings_.server, error.what());
    if (dynamic_cast<const oauth::SignInExpired*>(&error) != nullptr) lack = Token::Lack::not_possible;
    pause = kRetryInterval;
  }
  if (!is_done) std::this_thread::sleep_for(std::exchange(pause, Duration()));

  Lock lock(mutex_);
  const auto now = net::Clock::now();
  entry->is_renewing = false;
  entry->next_try = now + pause;
  if (is_done && !refused.empty()) entry->heeds_refusal_from = now + kRetryInterval;
  entry->failure = lacking(
      lack,
      fmt::format("The identity provider has given no token for you. {} the operator, whose log says why.",
                  lack == Token::Lack::unavailable ? "Retry shortly, or tell" : "Tell"));
  if (exchanged) entry->take(std::move(exchanged));
  poll(entry, std::move(lock));
}

}  // namespace callgate::accounts
