#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>

#include "authenticator.h"
#include "callgate/admin/site.h"
#include "callgate/audit/index.h"
#include "callgate/base/cipher.h"
#include "callgate/base/crypto.h"
#include "callgate/os/blocking_pool.h"
#include "inventory.h"

namespace callgate::admin {

/// What all of the admin listener's requests share.
struct AdminContext {
  static constexpr std::size_t kMostBrief = 256;
  static constexpr std::size_t kMostLengthy = 12;
  static constexpr std::size_t kMostSigningIn = 32;

  AdminContext(Site given, std::shared_ptr<const config::Config> in_force)
      : site(std::move(given)), config(std::move(in_force)), index(config->audit.folder) {
    tidy.set(audit::Index::kKeptFor);
  }

  // For the listener's loop alone.
  Site site;
  std::shared_ptr<const config::Config> config;
  net::Loop& loop = site.loop_context.loop;
  AdminAuthenticator authenticator;
  net::Timer tidy{loop, [this] {
                    index.forget_if_unused();
                    tidy.set(std::chrono::minutes(1));
                  }};

  // For any thread.
  store::Store& store = site.loop_context.process.store;
  audit::Log& audit = site.loop_context.process.audit;
  audit::Index index;
  Inventory inventory;
  /// Held while a policy file is compared and replaced.
  std::mutex saving;
  std::atomic<std::size_t> brief{0};
  std::atomic<std::size_t> lengthy{0};
  std::atomic<std::size_t> signing_in{0};
  /// Seals the cookie of a sign-in that is under way.
  const crypto::Cipher cipher{{crypto::random_bytes(32)}};
  /// Last, so that they have ended before what they use is destroyed.
  os::BlockingPool blocking_pool;
};

}  // namespace callgate::admin
