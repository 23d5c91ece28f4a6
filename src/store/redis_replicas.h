#pragma once

#include <chrono>
#include <string>

#include "callgate/net/loop.h"
#include "callgate/os/log.h"
#include "redis_protocol.h"

namespace callgate::store::redis {

/// Decides whether writes wait for a replica, where there is failover and the DSN gives no number.
class ReplicaWatch {
 public:
  /// A primary that loses its replica may have been replaced by it, which not every sentinel knows at once.
  static constexpr std::chrono::seconds kSentinelsAgreeWithin{6};

  explicit ReplicaWatch(bool has_sentinels) : has_sentinels_(has_sentinels) {}

  /// It is told of each greeting, and of the server that gave it.
  bool expects_one(const Greeting& greeting, const std::string& place, net::Clock::time_point now) {
    if (!greeting.has_replica && !std::exchange(has_warned_, true))
      log::warn(
          "Redis does not say whether it has replicas, so no write waits for one; allow its user INFO, or "
          "add ?replicas=N to --state-dsn");
    if (!greeting.has_replica.value_or(false))
      return has_sentinels_ && place == seen_at_ && now - seen_ < kSentinelsAgreeWithin;
    seen_at_ = place;
    seen_ = now;
    return true;
  }

 private:
  bool has_sentinels_;
  /// Where and when a replica was last in step.
  std::string seen_at_;
  net::Clock::time_point seen_;
  bool has_warned_ = false;
};

}  // namespace callgate::store::redis
