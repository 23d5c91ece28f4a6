#pragma once

#include <memory>
#include <string>

#include "callgate/accounts/connecting.h"
#include "callgate/config/config.h"

namespace callgate::service {

/// What a daemon needs for servers at which each caller acts as itself.
class CallerAccounts {
 public:
  /// Each of the two pools, for renewals and for pages, has this many threads.
  static constexpr std::size_t kThreads = 16;

  CallerAccounts(store::Store& store, audit::Log& audit) : store_(store), audit_(audit) {}
  ~CallerAccounts() { stop(); }

  /// Throws std::runtime_error if the state folder's key is needed and cannot be had.
  void load_keys(const config::Config& config);
  void set_public_url(std::string url) { public_url_ = std::move(url); }

  [[nodiscard]] std::shared_ptr<accounts::Tokens> tokens_for(const accounts::Settings& settings) const;
  /// Null if nobody connects an account.
  [[nodiscard]] std::shared_ptr<const accounts::Portal> portal_for(const config::Config& config) const;
  /// Waits for the renewals that have begun, since their refresh tokens are spent.
  void stop();

 private:
  [[nodiscard]] accounts::Settings completed(accounts::Settings settings) const;

  store::Store& store_;
  audit::Log& audit_;
  std::string public_url_;
  std::shared_ptr<const crypto::Cipher> cipher_;
  /// Strangers can ask for pages, so those have threads of their own.
  std::shared_ptr<os::FairPool> renewals_ = std::make_shared<os::FairPool>(kThreads);
  std::shared_ptr<os::FairPool> pages_ = std::make_shared<os::FairPool>(kThreads);
};

}  // namespace callgate::service
