#include <fmt/core.h>

#include <deque>
#include <future>
#include <thread>

#include "callgate/net/dialer.h"
#include "redis_protocol.h"

namespace callgate::store {
namespace {

using namespace std::chrono_literals;
using Status = Outcome::Status;

constexpr std::uint16_t kUsualPort = 6379;
/// Between attempts to connect, with and without operations waiting.
constexpr Duration kEagerRetry = 50ms;
constexpr Duration kIdleRetry = 500ms;
/// Keeps the connection from being dropped as idle, and restores the session key after a flush.
constexpr Duration kHelloInterval = 15s;

/// One pipelined connection. An operation that was sent is never sent again unless Redis says that it did not
/// run.
class RedisStore final : public Store, net::Stream::Handler {
 public:
  RedisStore(RedisAddress address, const Settings& settings)
      : address_(std::move(address)),
        timeout_(settings.timeout),
        script_(settings.prefix),
        dialer_(loop_, {address_.url.host, port(), address_.tls, timeout_}) {
    first_attempt_ = first_.emplace().get_future();
    loop_.post([this] { connect(); });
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
  struct Batch {
    std::vector<Operation> operations;
    Done done;
    std::vector<Outcome> outcomes;
    std::size_t unanswered;
  };
  struct Job {
    enum class Kind : std::uint8_t { operation, set_up, hello };
    Kind kind;
    net::Clock::time_point deadline;
    std::shared_ptr<Batch> batch;
    std::size_t index = 0;
    bool in_full = false;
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
    if (ready_) {
      send(std::move(job));
    } else if (!stalled_.empty()) {
      answer(job, {Status::unavailable, stalled_});
    } else {
      waiting_.push_back(std::move(job));
      if (retry_.is_set()) retry_.set(failed_at_ + kEagerRetry);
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
    if (!job.batch) return;
    job.batch->outcomes[job.index] = std::move(outcome);
    if (--job.batch->unanswered == 0) job.batch->done(std::move(job.batch->outcomes));
  }

  void connect() {
    attempt_began_ = loop_.now();
    attempt_ = dialer_.dial([this](net::StreamPtr stream, std::string_view error) {
      if (!stream) {
        drop(error, loop_.now() - attempt_began_ >= timeout_);
        return;
      }
      stream_ = std::move(stream);
      stream_->start(*this);
      replies_ = {};
      const Url& url = address_.url;
      // With one word before the @, that word is the password, as redis-cli has it.
      if (!url.user.empty() && !url.password.empty()) {
        send_own(Job::Kind::set_up, redis::encode({"AUTH", url.user, url.password}));
      } else if (!url.user.empty() || !url.password.empty()) {
        send_own(Job::Kind::set_up, redis::encode({"AUTH", url.user + url.password}));
      }
      if (address_.database != 0)
        send_own(Job::Kind::set_up, redis::encode({"SELECT", std::to_string(address_.database)}));
      // Not behind those, or it would run even when they fail: as another user, or in another database.
      if (sent_.empty()) send_hello();
      watch();
    });
  }

  void send_hello() {
    send_own(Job::Kind::hello, script_.hello(session_keys().keys.front()));
    watch();
  }

  void on_data(std::string_view bytes) override {
    replies_.feed(bytes);
    try {
      while (auto reply = replies_.next()) {
        if (sent_.empty()) throw std::runtime_error("it sent a reply that nothing asked for");
        on_reply(*reply);
      }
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
    Job job = sent_.front();
    const bool forgot_script =
        reply.error && reply.error->starts_with("NOSCRIPT") && job.batch && !job.in_full;
    // A full Redis refuses a script at its first write that adds data, and still serves reads and removals.
    if (reply.error && job.batch && text::contains(*reply.error, "OOM ")) {
      answer(job, {Status::unavailable, describe(*reply.error)});
      sent_.pop_front();
      return;
    }
    if (reply.error && !forgot_script) throw std::runtime_error(explain(*reply.error));
    if (const auto time = redis::Script::time_in(reply)) {
      their_time_ = *time;
      our_time_ = loop_.now();
    }
    if (redis::Script::came_late(reply) && job.deadline <= loop_.now()) {
      answer(job, {Status::unavailable, describe("it answered too late")});
    } else if (forgot_script || (job.batch && redis::Script::came_late(reply))) {
      // It did not run. If it seemed late, Redis's clock has stepped.
      job.in_full = forgot_script;
      send(job);
    } else if (job.kind == Job::Kind::operation) {
      answer(job, script_.read(job.batch->operations[job.index], reply));
    } else if (job.kind == Job::Kind::hello) {
      become_ready(script_.read_hello(reply));
    } else if (sent_.size() == 1) {
      send_hello();
    }
    sent_.pop_front();
  }

  static std::string explain(const std::string& error) {
    const bool of_access =
        error.starts_with("NOAUTH") || error.starts_with("WRONGPASS") || error.starts_with("NOPERM");
    return error + (of_access ? " (check the user and password in --state-dsn, and the user's ACL)" : "");
  }

  void become_ready(const std::string& session_key) {
    adopt_session_key(session_key);
    ready_ = true;
    stalled_.clear();
    note_health({});
    end_first_attempt({});
    next_hello_.set(kHelloInterval);
    for (Job& job : std::exchange(waiting_, {})) send(std::move(job));
  }

  void on_closed(std::string_view error) override {
    if (ready_ && sent_.empty()) {
      disconnect();
      connect();
    } else {
      drop(error.empty() ? "it closed the connection" : error, false);
    }
  }

  [[nodiscard]] std::uint16_t port() const { return address_.url.written_port.value_or(kUsualPort); }

  [[nodiscard]] std::string describe(std::string_view error) const {
    return fmt::format("Redis at {}: {}", join_host_port(address_.url.host, port()), error);
  }

  void disconnect() {
    ready_ = false;
    stream_.reset();
    attempt_.reset();
    next_hello_.cancel();
  }

  /// After a failure that was slow in coming, operations are refused at once until Redis is back.
  void drop(std::string_view cause, bool slow) {
    const std::string error = describe(cause);
    disconnect();
    note_health(error);
    end_first_attempt({});
    stalled_ = slow ? error : "";
    for (auto* jobs : {&sent_, &waiting_}) {
      for (const Job& job : std::exchange(*jobs, {})) answer(job, {Status::unavailable, error});
    }
    failed_at_ = loop_.now();
    retry_.set(slow ? kEagerRetry : kIdleRetry);
    watch();
  }

  void end_first_attempt(const std::string& unusable) {
    if (first_) std::exchange(first_, std::nullopt)->set_value(unusable);
  }

  /// Times the job that has waited longest.
  void watch() {
    if (!waiting_.empty() || !sent_.empty()) {
      const auto deadline = [](const std::deque<Job>& jobs) {
        return jobs.empty() ? net::Clock::time_point::max() : jobs.front().deadline;
      };
      deadline_.set(std::min(deadline(waiting_), deadline(sent_)));
    } else {
      deadline_.cancel();
    }
    if (stopping_ && waiting_.empty() && (sent_.empty() || !ready_)) loop_.stop();
  }

  RedisAddress address_;
  Duration timeout_;
  redis::Script script_;
  net::Loop loop_;
  net::Dialer dialer_;
  std::shared_ptr<net::Dialer::Attempt> attempt_;
  net::StreamPtr stream_;
  redis::ReplyReader replies_;
  std::deque<Job> waiting_;
  std::deque<Job> sent_;
  std::string stalled_;
  net::Clock::time_point attempt_began_;
  net::Clock::time_point failed_at_;
  /// One moment on both clocks.
  Time their_time_;
  net::Clock::time_point our_time_;
  bool ready_ = false;
  bool stopping_ = false;
  net::Timer retry_{loop_, [this] { connect(); }};
  net::Timer next_hello_{loop_, [this] { send_hello(); }};
  net::Timer deadline_{loop_, [this] { drop("no answer within " + format_duration(timeout_), true); }};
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
