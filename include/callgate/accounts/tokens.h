#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "callgate/accounts/settings.h"
#include "callgate/audit/log.h"
#include "callgate/identity/caller.h"
#include "callgate/os/fair_pool.h"
#include "callgate/store/store.h"

namespace callgate::accounts {

/// A caller's access token for a server, or why it has none.
struct Token {
  enum class Lack : std::uint8_t { none, not_connected, not_possible, unavailable };

  std::string value;
  Lack lack = Lack::none;
  /// The agent is shown it.
  std::string why;
  /// The server has answered 401 to it.
  mutable std::atomic<bool> was_refused{false};
};
using TokenPtr = std::shared_ptr<const Token>;

/// Keeps the tokens of one server's callers at hand. Any thread may use it.
class Tokens : public std::enable_shared_from_this<Tokens> {
 public:
  /// A token in use is looked up again this often.
  static constexpr Duration kPollInterval{400};
  /// What the store has not confirmed for this long is not relied on.
  static constexpr Duration kTrustedFor{900};
  /// The least time between renewals that fail, or that a server's refusal brings about.
  static constexpr std::chrono::seconds kRetryInterval{5};
  /// A renewal that has waited this long for a thread fails, so a provider that hangs builds no queue.
  static constexpr std::chrono::seconds kLongestQueued{9};
  static constexpr std::chrono::hours kForgottenAfter{1};
  /// Beyond it, all are looked up or exchanged again.
  static constexpr std::size_t kMostKept = 100'000;

  using Done = std::function<void(const TokenPtr& token)>;

  struct Services {
    store::Store& store;
    audit::Log& audit;
    /// It must be stopped before those two are destroyed.
    std::shared_ptr<os::FairPool> pool;
  };

  Tokens(Settings settings, Services services)
      : settings_(std::move(settings)), services_(std::move(services)) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// Null if it must be awaited.
  [[nodiscard]] TokenPtr peek(const identity::CallerPtr& caller);
  /// `done` is called on any thread, perhaps at once.
  void await(const identity::CallerPtr& caller, Done done);

 private:
  struct Entry;
  using EntryPtr = std::shared_ptr<Entry>;
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] TokenPtr why_impossible(const identity::Caller& caller) const;
  EntryPtr entry_for(const identity::Caller& caller);
  // Each of these three gives up the lock.
  void poll(const EntryPtr& entry, Lock lock);
  void answer_or_renew(const EntryPtr& entry, Lock lock);
  static void answer(Entry& entry, TokenPtr token, Lock lock);
  void on_read(const EntryPtr& entry, net::Clock::time_point asked, const store::Outcome& outcome);
  void obtain(const EntryPtr& entry, const std::string& refused, net::Clock::time_point asked);

  const Settings settings_;
  const Services services_;
  std::mutex mutex_;
  /// By the caller's id, or for an exchange by its own token.
  std::unordered_map<std::string, EntryPtr> entries_;
  net::Clock::time_point next_sweep_;
};

}  // namespace callgate::accounts
