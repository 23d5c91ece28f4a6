#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "callgate/net/dialer.h"
#include "callgate/os/log.h"
#include "redis_protocol.h"
#include "redis_replicas.h"
#include "redis_sentinels.h"

namespace callgate::store {
namespace {

using namespace std::chrono_literals;
using Status = Outcome::Status;

/// The time between attempts to connect, with and without operations waiting.
constexpr Duration kEagerRetry = 50ms;
constexpr Duration kIdleRetry = 500ms;
/// Keeps the connection from being dropped as idle, and restores the session key after a flush.
constexpr Duration kHelloInterval = 15s;
/// Where there is failover, it also finds new replicas and nodes.
constexpr Duration kReplicaInterval = 2s;

/// It did not run, and may soon: its slot has moved or is moving, or the cluster has no primary for it.
bool is_put_off(const redis::Reply& reply) {
  return reply.error && std::ranges::any_of(std::array{"MOVED ", "ASK ", "TRYAGAIN", "CLUSTERDOWN"},
                                            [&reply](const char* code) { return reply.failed_with(code); });
}

bool may_write(const Operation& operation) {
  return !std::holds_alternative<Get>(operation) && !std::holds_alternative<PollRequest>(operation) &&
         !std::holds_alternative<List>(operation);
}

/// One pipelined connection, to the server that has the keys. An operation that was sent is never sent again
/// unless Redis says that it did not run.
class RedisStore final : public Store, net::Stream::Handler {
 public:
  RedisStore(RedisAddress address, const Settings& settings)
      : address_(std::move(address)),
        timeout_(settings.timeout),
        script_(settings.prefix),
        nodes_(address_.hosts, timeout_) {
    if (!address_.primary.empty())
      sentinels_.emplace(
          loop_, address_, timeout_ / 2,
          [this](const std::string& host, std::uint16_t port) { on_primary(host, port); },
          [this](const std::string& error) {
            if (!knows_primary_) give_up(error, true);
          });
    first_attempt_ = first_.emplace().get_future();
    loop_.post([this] { sentinels_ ? sentinels_->start() : connect(); });
    thread_ = std::thread([this] { loop_.run(); });
  }

  ~RedisStore() override {
    loop_.post([this] {
      stopping_ = true;
      watch();
    });
    thread_.join();
  }

  void await_first_attempt() {
    if (first_attempt_.wait_for(1s) != std::future_status::ready) return;
    if (const std::string unusable = first_attempt_.get(); !unusable.empty()) throw Unusable(unusable);
  }

 private:
  enum class State : std::uint8_t {
    /// There is no connection, or Redis has not answered its greeting yet.
    connecting,
    ready,
    /// Nothing new is sent, and the connection is replaced once all that was sent has been answered.
    draining
  };
  struct Batch {
    std::vector<Operation> operations;
    Done done;
    std::vector<Outcome> outcomes;
    std::size_t unanswered;
  };
  struct Job {
    enum class Kind : std::uint8_t { operation, set_up, hello, nodes, confirm };
    Kind kind;
    net::Clock::time_point deadline;
    std::shared_ptr<Batch> batch;
    std::size_t index = 0;
    bool in_full = false;
    /// The operations whose outcomes a `confirm` holds back.
    std::vector<Job> writes;
  };

  void enqueue(std::vector<Operation> operations, Done done) override {
    const std::size_t size = operations.size();
    loop_.post([this, batch = std::make_shared<Batch>(
                          Batch{std::move(operations), std::move(done), std::vector<Outcome>(size), size})] {
      for (std::size_t i = 0; i < batch->operations.size(); ++i)
        take({Job::Kind::operation, loop_.now() + timeout_, batch, i});
      watch();
    });
  }

  void take(Job job) {
    if (state_ == State::ready) {
      send(std::move(job));
    } else if (!stalled_.empty()) {
      answer(job, {Status::unavailable, stalled_});
    } else {
      waiting_.push_back(std::move(job));
      if (std::exchange(is_backing_off_, false) && retry_.is_set()) retry_.set(failed_at_ + kEagerRetry);
    }
  }

  void send(Job job) {
    const Time deadline = their_time_ + std::chrono::duration_cast<Duration>(job.deadline - our_time_);
    stream_->write(script_.command(job.batch->operations[job.index], job.in_full, deadline));
    sent_.push_back(std::move(job));
  }

  void send_own(Job::Kind kind, const std::string& command) {
    stream_->write(command);
    sent_.push_back({kind, loop_.now() + timeout_});
  }

  static void answer(const Job& job, Outcome outcome) {
    for (const Job& write : job.writes) answer(write, outcome);
    if (!job.batch) return;
    job.batch->outcomes[job.index] = std::move(outcome);
    if (--job.batch->unanswered == 0) job.batch->done(std::move(job.batch->outcomes));
  }

  void on_primary(const std::string& host, std::uint16_t port) {
    if (knows_primary_ && nodes_.is_at(host, port)) return;
    if (std::exchange(knows_primary_, true))
      log::info("the primary of Redis is now at {}", join_host_port(host, port));
    nodes_.replace(host, port);
    drain_and_reconnect();
  }

  /// Connects again, once all that was sent has been answered.
  void drain_and_reconnect() {
    state_ = State::draining;
    if (!sent_.empty()) return;
    disconnect();
    retry_.set(Duration());
  }

  void connect() {
    if (sentinels_ && !knows_primary_) return;
    disconnect();
    attempt_began_ = loop_.now();
    place_ = nodes_.current_name();
    attempt_ =
        dialer_.emplace(loop_, nodes_.current()).dial([this](net::StreamPtr stream, std::string_view error) {
          if (!stream) {
            drop(error, loop_.now() - attempt_began_ >= timeout_);
            return;
          }
          stream_ = std::move(stream);
          stream_->start(*this);
          replies_ = {};
          if (!address_.login.password.empty())
            send_own(Job::Kind::set_up, redis::encode_login(address_.login));
          if (address_.database != 0)
            send_own(Job::Kind::set_up, redis::encode({"SELECT", std::to_string(address_.database)}));
          // The greeting waits for their answers. If one failed, it would run as another user, or in another
          // database.
          if (sent_.empty()) send_hello();
          watch();
        });
  }

  void send_hello() {
    send_own(Job::Kind::hello, script_.hello(session_keys().keys.front()));
    watch();
  }

  void on_data(std::string_view bytes) override {
    // Redis has woken, so the mark or the refund that follows a charge can wait for the next connection.
    if (state_ == State::draining) stalled_.clear();
    replies_.feed(bytes);
    try {
      while (auto reply = replies_.next()) {
        if (overdue_ > 0) {
          --overdue_;
          continue;
        }
        if (sent_.empty()) throw std::runtime_error("it sent a reply that nothing asked for");
        on_reply(*reply);
      }
      ask_replicas();
      if (state_ == State::draining) drain_and_reconnect();
      watch();
    } catch (const Unusable& error) {
      end_first_attempt(describe(error.what()));
      drop(error.what(), false);
    } catch (const std::runtime_error& error) {
      drop(error.what(), false);
    }
  }

  /// Throws if the connection is of no more use. A new one may reach a new primary.
  void on_reply(const redis::Reply& reply) {
    // It stays in the queue meanwhile, so that drop() answers it after a throw.
    const Job& job = sent_.front();
    if (is_put_off(reply)) {
      put_off(job, reply.error.value_or(""));
    } else if (job.kind == Job::Kind::operation) {
      on_outcome(job, reply);
    } else if (job.kind == Job::Kind::nodes) {
      // An ACL may forbid it, and the DSN's nodes must then do.
      if (!reply.words.empty() && state_ != State::draining) nodes_.learn(reply.words.front());
    } else if (reply.error) {
      if (!reply.failed_with("CROSSSLOT") || !script_.add_hash_tag())
        throw std::runtime_error(explain(*reply.error));
      send_hello();
    } else if (job.kind == Job::Kind::confirm) {
      on_confirmed(job, reply);
    } else if (job.kind == Job::Kind::hello) {
      note_time(reply);
      become_ready(script_.read_hello(reply));
    } else if (sent_.size() == 1) {
      send_hello();
    }
    sent_.pop_front();
  }

  void note_time(const redis::Reply& reply) {
    if (const auto time = redis::Script::time_in(reply)) {
      their_time_ = *time;
      our_time_ = loop_.now();
    }
  }

  void on_outcome(Job job, const redis::Reply& reply) {
    const bool forgot_script = reply.failed_with("NOSCRIPT") && !job.in_full;
    // A full Redis refuses a script at its first write that adds data, and still serves reads and removals.
    if (reply.error && text::contains(*reply.error, "OOM ")) {
      answer(job, {Status::unavailable, describe(*reply.error)});
      return;
    }
    if (reply.error && !forgot_script) throw std::runtime_error(explain(*reply.error));
    note_time(reply);
    const Operation& operation = job.batch->operations[job.index];
    if (redis::Script::came_late(reply) && job.deadline <= loop_.now()) {
      answer(job, {Status::unavailable, describe("it answered too late")});
    } else if (forgot_script || redis::Script::came_late(reply)) {
      // It did not run. If it seemed late, Redis's clock has stepped.
      job.in_full = forgot_script;
      send(std::move(job));
    } else if (replicas_ > 0 && may_write(operation)) {
      job.batch->outcomes[job.index] = script_.read(operation, reply);
      unconfirmed_.push_back(std::move(job));
    } else {
      answer(job, script_.read(operation, reply));
    }
  }

  /// ASK is never followed, since neither node has all the keys until the slot has moved.
  void put_off(Job job, const std::string& error) {
    if (!put_off_since_) put_off_since_ = loop_.now();
    if (loop_.now() - *put_off_since_ > timeout_) throw std::runtime_error(error);
    if (std::exchange(state_, State::draining) != State::draining) {
      if (error.starts_with("MOVED")) nodes_.follow(error);
      if (error.starts_with("CLUSTERDOWN")) nodes_.pass_over();
    }
    put_off_reason_ = error;
    if (job.batch)
      waiting_.insert(std::ranges::upper_bound(waiting_, job.deadline, {}, &Job::deadline), std::move(job));
  }

  /// A write that no replica has would be lost in a failover, and its call could then run again.
  void ask_replicas() {
    if (unconfirmed_.empty()) return;
    send_own(Job::Kind::confirm,
             redis::encode({"WAIT", std::to_string(replicas_), std::to_string((timeout_.count() / 2) + 1)}));
    sent_.back().writes = std::exchange(unconfirmed_, {});
  }

  void on_confirmed(const Job& job, const redis::Reply& reply) const {
    const auto count = text::parse_unsigned(reply.words.empty() ? "" : reply.words.front()).value_or(0);
    if (count < std::max<std::uint64_t>(replicas_, 1))
      throw std::runtime_error(fmt::format("{} replicas confirmed a write, which is too few", count));
    for (const Job& write : job.writes) answer(write, std::move(write.batch->outcomes[write.index]));
  }

  static std::string explain(const std::string& error) {
    const bool of_access =
        error.starts_with("NOAUTH") || error.starts_with("WRONGPASS") || error.starts_with("NOPERM");
    return error + (of_access ? " (check the user and password in --state-dsn, and the user's ACL)" : "");
  }

  void become_ready(const redis::Greeting& greeting) {
    if (state_ == State::draining) return;
    const bool fails_over = sentinels_ || script_.has_hash_tag();
    if (!fails_over && address_.hosts.size() > 1)
      throw Unusable(
          "it is no cluster, so the other hosts would have other counts; name one host, or use "
          "redis+sentinel://");
    adopt_session_key(greeting.session_key);
    const bool has_replica =
        fails_over && !address_.replicas && replica_watch_.expects_one(greeting, place_, loop_.now());
    replicas_ = address_.replicas.value_or(has_replica ? 1 : 0);
    if (script_.has_hash_tag() && !sentinels_)
      send_own(Job::Kind::nodes, redis::encode({"CLUSTER", "NODES"}));
    nodes_.note_success();
    put_off_since_.reset();
    put_off_reason_.clear();
    state_ = State::ready;
    stalled_.clear();
    note_health({});
    end_first_attempt({});
    next_hello_.set(fails_over ? kReplicaInterval : kHelloInterval);
    for (Job& job : std::exchange(waiting_, {})) send(std::move(job));
  }

  void on_closed(std::string_view error) override {
    if (state_ == State::ready && sent_.empty()) {
      connect();
    } else {
      drop(error.empty() ? "it closed the connection" : error, false);
    }
  }

  [[nodiscard]] std::string describe(std::string_view error) const {
    return fmt::format("Redis at {}: {}", place_, error);
  }

  void disconnect() {
    state_ = State::connecting;
    retry_.cancel();
    stream_.reset();
    overdue_ = 0;
    attempt_.reset();
    next_hello_.cancel();
  }

  /// Redis makes a charge until the charge's own deadline, so the connection stays for one that has time
  /// left. If it were refused now, a Redis that woke in time would charge for a call that never ran.
  void on_deadline() {
    if (next_deadline() > loop_.now()) return;
    const std::string cause =
        put_off_reason_.empty() ? "no answer within " + format_duration(timeout_) : put_off_reason_;
    const auto may_yet_charge = [this](const Job& job) {
      return job.batch && job.deadline > loop_.now() &&
             std::holds_alternative<Admit>(job.batch->operations[job.index]);
    };
    if (std::ranges::none_of(sent_, may_yet_charge)) {
      drop(cause, true);
      return;
    }
    state_ = State::draining;
    stalled_ = describe(cause);
    note_health(stalled_);
    for (const Job& job : std::exchange(waiting_, {})) answer(job, {Status::unavailable, stalled_});
    for (; sent_.front().deadline <= loop_.now(); sent_.pop_front()) {
      answer(sent_.front(), {Status::unavailable, stalled_});
      ++overdue_;
    }
    watch();
  }

  /// What has not been sent may wait while other nodes are tried.
  void drop(std::string_view cause, bool slow) {
    const std::string error = describe(cause);
    disconnect();
    put_off_since_.reset();
    for (const Job& job : std::exchange(sent_, {})) answer(job, {Status::unavailable, error});
    for (const Job& job : std::exchange(unconfirmed_, {})) answer(job, {Status::unavailable, error});
    if (nodes_.pass_over() && !slow) {
      retry_.set(Duration());
      watch();
    } else {
      give_up(error, slow);
    }
  }

  /// After a failure that was slow in coming, operations are refused at once until Redis is back.
  void give_up(const std::string& error, bool slow) {
    note_health(error);
    end_first_attempt({});
    stalled_ = slow ? error : "";
    for (const Job& job : std::exchange(waiting_, {})) answer(job, {Status::unavailable, error});
    failed_at_ = loop_.now();
    is_backing_off_ = true;
    retry_.set(slow ? kEagerRetry : kIdleRetry);
    watch();
  }

  void end_first_attempt(const std::string& unusable) {
    if (first_) std::exchange(first_, std::nullopt)->set_value(unusable);
  }

  /// That of the job that has waited longest.
  [[nodiscard]] net::Clock::time_point next_deadline() const {
    const auto deadline = [](const std::deque<Job>& jobs) {
      return jobs.empty() ? net::Clock::time_point::max() : jobs.front().deadline;
    };
    return std::min(deadline(waiting_), deadline(sent_));
  }

  void watch() {
    if (!waiting_.empty() || !sent_.empty()) {
      deadline_.set(next_deadline());
    } else {
      deadline_.cancel();
    }
    if (stopping_ && waiting_.empty() && (sent_.empty() || state_ != State::ready)) loop_.stop();
  }

  RedisAddress address_;
  Duration timeout_;
  redis::Script script_;
  net::Loop loop_;
  redis::Nodes nodes_;
  std::optional<redis::Sentinels> sentinels_;
  std::optional<net::Dialer> dialer_;
  /// The host and port of the latest connection.
  std::string place_ = nodes_.current_name();
  std::shared_ptr<net::Dialer::Attempt> attempt_;
  net::StreamPtr stream_;
  redis::ReplyReader replies_;
  std::deque<Job> waiting_;
  std::deque<Job> sent_;
  /// How many of the next replies belong to jobs that have timed out, and have left `sent_`.
  std::size_t overdue_ = 0;
  std::vector<Job> unconfirmed_;
  /// How many must confirm a write.
  std::uint64_t replicas_ = 0;
  redis::ReplicaWatch replica_watch_{!address_.primary.empty()};
  /// Why operations are refused at once, or empty.
  std::string stalled_;
  /// Why the cluster puts operations off, and since when.
  std::string put_off_reason_;
  std::optional<net::Clock::time_point> put_off_since_;
  net::Clock::time_point attempt_began_;
  net::Clock::time_point failed_at_;
  /// One moment on both clocks.
  Time their_time_;
  net::Clock::time_point our_time_;
  State state_ = State::connecting;
  /// The next attempt to connect waits for kIdleRetry, unless an operation comes.
  bool is_backing_off_ = false;
  /// A sentinel has named the primary.
  bool knows_primary_ = false;
  bool stopping_ = false;
  net::Timer retry_{loop_, [this] { connect(); }};
  net::Timer next_hello_{loop_, [this] { send_hello(); }};
  /// If it was callgate that stalled, the replies have come. The second timer lets the loop read them first.
  net::Timer deadline_{loop_, [this] { after_reading_.set(Duration()); }};
  net::Timer after_reading_{loop_, [this] { on_deadline(); }};
  /// Gets why the store can never be used, or an empty string.
  std::optional<std::promise<std::string>> first_;
  std::future<std::string> first_attempt_;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Store> open_redis(RedisAddress address, const Settings& settings) {
  auto store = std::make_unique<RedisStore>(std::move(address), settings);
  store->await_first_attempt();
  return store;
}

}  // namespace callgate::store
