#pragma once

#include <list>

#include "callgate/audit/log.h"
#include "callgate/base/private_hash.h"
#include "callgate/net/loop.h"

namespace callgate::audit {

/// One loop's way to the log. A turn's records go in one write.
class Recorder {
 public:
  static constexpr std::size_t kMostKeys = 64;
  static constexpr std::size_t kLongestKey = 128;
  /// The values of larger arguments, or of a larger result, are not recorded.
  static constexpr std::size_t kLargestArguments = 64 * kKiB;
  static constexpr int kAuthFailuresASecond = 5;

  struct AuthFailure {
    std::string_view address;
    std::string_view reason;
    int status = 401;
    /// Each is empty unless it is known.
    std::string_view caller;
    std::string_view server;
  };

  class Waiter : public Linked<Waiter> {
   public:
    /// `error` is empty if the record is written.
    virtual void on_recorded(const std::string& error) = 0;

   protected:
    ~Waiter() = default;
  };

  Recorder(net::Loop& loop, Log& log);
  ~Recorder();

  /// A waiter is told later in this turn or after, unless it is destroyed first.
  void add(const json::Members& record, Waiter* waiter = nullptr);
  /// Failures of unknown callers beyond the rate are counted in the next record. Those of a known caller
  /// count among its refusals.
  void add_auth_failure(const AuthFailure& failure);

  [[nodiscard]] std::string new_id();
  /// Adds their keys, their hash, and the values that the settings ask for.
  void describe_arguments(json::Members& record, json::Value args);
  /// Adds a response's `result` or `error`, if the settings ask for it. `response` is empty if it was not
  /// held whole.
  void describe_response(json::Members& record, std::string_view response, bool is_error) const;

 private:
  void flush();
  void add_values(json::Members& record, json::Value args) const;

  net::Loop& loop_;
  Log& log_;
  crypto::PrivateHash hash_;
  std::string id_prefix_;
  std::uint64_t ids_ = 0;
  Buffer batch_;
  Buffer scratch_;
  List<Waiter> waiters_;
  std::list<List<Waiter>> syncing_;
  net::Clock::time_point second_began_;
  int auth_failures_ = 0;
  std::int64_t unrecorded_failures_ = 0;
  net::Deferred flush_;
  net::Lifetime lifetime_;
};

}  // namespace callgate::audit
