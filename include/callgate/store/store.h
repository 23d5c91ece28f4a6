#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "callgate/base/url.h"
#include "callgate/net/dialer.h"
#include "callgate/store/operations.h"

namespace callgate::store {

/// The version of the database's tables and of the keys in Redis.
inline constexpr int kFormat = 1;

/// The stored state is damaged, or of a newer format. Waiting will not help.
struct Unusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The store does not answer just now.
struct Unavailable : std::runtime_error {
  Unavailable(const std::string& why, Operation asked)
      : runtime_error(why), operation(std::make_shared<Operation>(std::move(asked))) {}

  /// It may have been carried out, or may yet be.
  std::shared_ptr<const Operation> operation;
};

/// The keys that sign session ids.
struct SessionKeys {
  /// The first signs. The others are this process's earlier ones, which stay good here.
  std::vector<std::string> keys;
  /// False until the store has said which key all processes use.
  bool shared = false;
};

/// Counters, tickets, approvals, pauses and collections. A store does its work on a thread of its own, and
/// may be used from any.
class Store {
 public:
  /// Operations that may wait at once. More are refused as unavailable.
  static constexpr std::size_t kMostWaiting = 65536;
  using Done = std::function<void(std::vector<Outcome> outcomes)>;

  /// Finishes what is waiting first.
  virtual ~Store() = default;

  /// `done` is called once, on any thread, within about the store's time-out.
  void submit(std::vector<Operation> batch, Done done);
  /// Carries out a batch on the asker's thread, if that needs no waiting. That is far cheaper than two
  /// wake-ups.
  virtual std::optional<std::vector<Outcome>> try_at_once(const std::vector<Operation>& /*batch*/) {
    return std::nullopt;
  }
  /// Blocks.
  Outcome run(Operation operation);
  /// Blocks, and throws Unavailable if the store does not answer.
  Outcome run_or_throw(Operation operation);

  [[nodiscard]] SessionKeys session_keys() const;
  /// Changes whenever session_keys() does, and is cheap to ask.
  [[nodiscard]] unsigned key_generation() const { return key_generation_.load(std::memory_order_acquire); }
  void adopt_session_key(const std::string& key);

 protected:
  Store();
  virtual void enqueue(std::vector<Operation> batch, Done done) = 0;
  /// Logs when the store fails and when it is back. An empty `error` is success.
  void note_health(const std::string& error);
  [[nodiscard]] bool is_idle_and_well() const { return waiting_ == 0 && last_error_.empty(); }

 private:
  std::atomic<std::size_t> waiting_{0};
  std::string last_error_;
  mutable std::mutex keys_mutex_;
  SessionKeys keys_;
  std::atomic<unsigned> key_generation_{1};
};

struct Settings {
  /// Begins every key, so that several deployments can share one store.
  std::string prefix;
  Duration timeout = std::chrono::seconds(2);
};

std::string database_path(const std::string& state_dir);
/// Throws Unusable, or std::runtime_error if the folder cannot hold a database. A busy one is no obstacle.
std::unique_ptr<Store> open_sqlite(const std::string& state_dir, Settings settings);

struct RedisAddress {
  struct Login {
    std::string user;
    std::string password;
  };

  /// The scheme and the first host.
  std::string origin;
  /// One server, some nodes of a cluster, or the sentinels.
  std::vector<net::Destination> hosts;
  Login login;
  std::uint64_t database = 0;
  /// What the sentinels call the primary. It is empty if there are none.
  std::string primary;
  Login sentinel_login;
  /// How many must confirm a write. Without it, one does where there is failover and a replica is in step.
  std::optional<std::uint64_t> replicas;

  /// Nothing if it is malformed. The hosts have no TLS context yet.
  static std::optional<RedisAddress> parse(std::string_view dsn);
  [[nodiscard]] bool wants_tls() const { return origin.starts_with("rediss"); }
};
/// Waits up to a second for the server. Throws Unusable; one that is down is tried again and again.
std::unique_ptr<Store> open_redis(RedisAddress address, const Settings& settings);

/// The SQLite tables in memory, with the caller's clock and on the caller's thread.
class MemoryStore final : public Store {
 public:
  MemoryStore();
  ~MemoryStore() override;

  using Store::run;
  Outcome run(const Operation& operation, Time now);
  /// Sets the time of the operations that are not given one.
  void set_clock(Time now) { clock_ = now; }

 private:
  void enqueue(std::vector<Operation> batch, Done done) override;

  Time clock_;
  struct State;
  /// The tables are made at the first use, since many dry runs ask nothing.
  State& state();
  std::unique_ptr<State> state_;
};

}  // namespace callgate::store
