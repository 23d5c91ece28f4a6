#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <stop_token>
#include <utility>
#include <vector>

#include "callgate/identity/key_set.h"
#include "callgate/net/loop.h"
#include "callgate/os/blocking_pool.h"

namespace callgate::identity {

/// Fetches an issuer's keys when they are needed, and follows their rotation. Any thread may use it.
class KeySource : public std::enable_shared_from_this<KeySource> {
 public:
  /// After this they are fetched again, and after twice this a token waits for that.
  static constexpr std::chrono::minutes kFreshFor{5};
  /// They are used for this long while the issuer cannot be reached.
  static constexpr std::chrono::hours kKeptFor{24};
  /// Anyone can present a token with an unknown key, so fetches keep this far apart.
  static constexpr std::chrono::seconds kLeastInterval{2};

  KeySource(Issuer issuer, os::BlockingPool& blocking_pool)
      : issuer_(std::move(issuer)), blocking_pool_(blocking_pool) {}

  [[nodiscard]] const Issuer& issuer() const { return issuer_; }
  /// Null if there are none that are fit to use.
  [[nodiscard]] std::shared_ptr<const KeySet> keys();
  /// Calls `done` on any thread, when the next fetch has ended.
  void refresh(net::Task done);

 private:
  void start_fetch();
  void fetch(const std::stop_token& stop);

  const Issuer issuer_;
  os::BlockingPool& blocking_pool_;
  std::mutex mutex_;
  std::shared_ptr<const KeySet> keys_;
  net::Clock::time_point fetched_;
  net::Clock::time_point next_fetch_;
  bool failing_ = false;
  bool fetching_ = false;
  std::vector<net::Task> waiting_;
};

}  // namespace callgate::identity
