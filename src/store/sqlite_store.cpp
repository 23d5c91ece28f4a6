#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

#include "callgate/os/files.h"
#include "callgate/os/log.h"
#include "sqlite_tables.h"

namespace callgate::store {
namespace {

using sqlite::Database;
using Clock = Database::Clock;

constexpr std::chrono::minutes kSweepInterval{1};
constexpr Duration kSweepBusyTimeout{50};
/// How long the database's name is taken to lead to the same file.
constexpr Duration kFileCheckInterval{5};

class SqliteStore final : public Store {
 public:
  SqliteStore(const std::string& folder, Settings settings)
      : folder_(folder), path_(database_path(folder)), settings_(std::move(settings)) {
    try {
      open(Clock::now() + std::min<Duration>(settings_.timeout, std::chrono::seconds(1)));
    } catch (const sqlite::Error& error) {
      if (!error.is_busy()) throw Unusable(explain(error));
      note_health(explain(error));
    }
    thread_ = std::thread([this] { serve(); });
  }

  ~SqliteStore() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

  std::optional<std::vector<Outcome>> try_at_once(const std::vector<Operation>& batch) override {
    const auto only_counts = [](const Operation& each) {
      const auto* admit = std::get_if<Admit>(&each);
      return admit != nullptr && !admit->ask;
    };
    const std::unique_lock lock(database_mutex_, std::try_to_lock);
    if (!lock || !is_idle_and_well() || !database_ || database_->may_sync_next() ||
        !std::ranges::all_of(batch, only_counts))
      return std::nullopt;
    try {
      if (const auto now = Clock::now(); now >= next_file_check_) {
        if (database_->has_moved()) return std::nullopt;
        next_file_check_ = now + kFileCheckInterval;
      }
      database_->set_busy_deadline({});
      sqlite::Transaction transaction(*database_, settings_.prefix);
      // Another process may have emptied the write-ahead log, and the first commit after that waits for the
      // disk.
      if (!database_->is_as_last_committed()) return std::nullopt;
      auto outcomes = transaction.apply(batch, wall_clock());
      transaction.commit();
      return outcomes;
    } catch (const std::runtime_error&) {
      // It was rolled back. The store's thread will wait for the lock, or report the fault.
      return std::nullopt;
    }
  }

 private:
  struct Job {
    std::vector<Operation> batch;
    Done done;
    Clock::time_point deadline;
  };

  void enqueue(std::vector<Operation> batch, Done done) override {
    {
      const std::lock_guard lock(mutex_);
      queue_.push_back({std::move(batch), std::move(done), Clock::now() + settings_.timeout});
    }
    wake_.notify_one();
  }

  /// The file appears with its tables or not at all. So an empty one is damaged, where SQLite would call it
  /// new.
  void create_if_missing() const {
    os::make_private_folder(folder_);
    if (access(path_.c_str(), F_OK) == 0) return;
    const os::Descriptor lock = os::lock_folder(folder_);
    if (access(path_.c_str(), F_OK) == 0) return;
    // SQLite would replay a removed database's log onto the new one.
    for (const char* ending : {"-wal", "-shm"}) unlink((path_ + ending).c_str());
    Database fresh(":memory:");
    sqlite::create_tables(fresh);
    os::create_once(path_, fresh.image());
  }

  void open(Clock::time_point deadline) {
    create_if_missing();
    auto database = std::make_unique<Database>(path_);
    database->set_busy_deadline(deadline);
    sqlite::check_format(*database, path_);
    if (auto rows = database->query("PRAGMA quick_check(1)"); !rows.next() || rows.text(0) != "ok") {
      throw Unusable(damaged(rows.text(0)));
    }
    database->use_write_ahead_log();
    sqlite::add_indexes(*database);
    database_ = std::move(database);
  }

  [[nodiscard]] std::string damaged(std::string_view how) const {
    return fmt::format(
        "{0} is damaged ({1}); restore it, or move {0}* away, which starts all counts from zero", path_, how);
  }

  [[nodiscard]] std::string explain(const sqlite::Error& error) const {
    if (error.is_damage()) return damaged(error.what());
    return fmt::format("{}: {}; {}", path_, error.what(),
                       error.is_busy() ? "another process holds it" : "check its owner and the free space");
  }

  void serve() {
    std::deque<Job> jobs;
    while (take(jobs)) {
      const std::lock_guard lock(database_mutex_);
      try {
        // That a read succeeds does not show that a lock or a full disk has gone.
        if (carry_out(jobs)) note_health({});
      } catch (const sqlite::Error& error) {
        // Those who came later have their own time to wait for a lock.
        fail(jobs, explain(error), error.is_busy() ? Clock::now() : Clock::time_point::max());
        if (!error.is_busy()) database_.reset();
      } catch (const std::runtime_error& error) {
        fail(jobs, error.what(), Clock::time_point::max());
      }
    }
  }

  /// Waits for jobs, or for the time to sweep. False when it is time to stop.
  bool take(std::deque<Job>& jobs) {
    std::unique_lock lock(mutex_);
    if (jobs.empty()) wake_.wait_for(lock, kSweepInterval, [this] { return stopping_ || !queue_.empty(); });
    for (Job& job : queue_) jobs.push_back(std::move(job));
    queue_.clear();
    return !jobs.empty() || !stopping_;
  }

  /// Returns whether it wrote.
  bool carry_out(std::deque<Job>& jobs) {
    const auto deadline = jobs.empty() ? Clock::now() + settings_.timeout : jobs.front().deadline;
    // A process that kept a removed file would count apart from the others.
    if (database_ && database_->has_moved()) {
      log::warn("{} was removed or replaced, and its counts with it", path_);
      database_.reset();
    }
    if (!database_) open(deadline);
    const auto only_reads = [](const Job& job) {
      return std::ranges::all_of(job.batch, [](const Operation& each) {
        return std::holds_alternative<PollRequest>(each) || std::holds_alternative<Get>(each);
      });
    };
    const bool writes = !std::ranges::all_of(jobs, only_reads);
    database_->set_busy_deadline(deadline);
    sqlite::Transaction transaction(*database_, settings_.prefix, writes);
    // A newer callgate may have migrated the tables since the last turn.
    sqlite::check_format(*database_, path_);
    const Time now = wall_clock();
    std::vector<std::vector<Outcome>> results;
    results.reserve(jobs.size());
    for (const Job& job : jobs) results.push_back(transaction.apply(job.batch, now));
    transaction.commit();
    for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].done(std::move(results[i]));
    jobs.clear();
    must_wipe_ = must_wipe_ || transaction.erased();
    if (transaction.saw_expired() || deadline >= next_sweep_) sweep(deadline);
    if (must_wipe_ && Clock::now() >= next_wipe_) {
      must_wipe_ = !database_->wipe_log();
      if (must_wipe_) next_wipe_ = Clock::now() + std::chrono::seconds(1);
    }
    return writes;
  }

  /// It can wait for a time when nobody else holds the lock.
  void sweep(Clock::time_point deadline) {
    next_sweep_ = deadline + kSweepInterval;
    database_->set_busy_deadline(Clock::now() + kSweepBusyTimeout);
    try {
      sqlite::Transaction transaction(*database_, settings_.prefix);
      transaction.remove_expired(wall_clock());
      transaction.commit();
      must_wipe_ = must_wipe_ || transaction.erased();
    } catch (const sqlite::Error& error) {
      if (!error.is_busy()) throw;
    }
  }

  void fail(std::deque<Job>& jobs, const std::string& error, Clock::time_point due_by) {
    if (!jobs.empty() && jobs.front().deadline > due_by) {
      std::this_thread::sleep_for(Duration(1));
      return;
    }
    note_health(error);
    for (; !jobs.empty() && jobs.front().deadline <= due_by; jobs.pop_front()) {
      jobs.front().done(
          std::vector<Outcome>(jobs.front().batch.size(), {Outcome::Status::unavailable, error}));
    }
  }

  std::string folder_;
  std::string path_;
  Settings settings_;
  /// Held by whichever thread is using the database.
  std::mutex database_mutex_;
  std::unique_ptr<Database> database_;
  Clock::time_point next_file_check_;
  Clock::time_point next_sweep_;
  Clock::time_point next_wipe_;
  bool must_wipe_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Job> queue_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace

std::string database_path(const std::string& state_dir) {
  // SQLite would read a name that starts with `file:` as a URI.
  return (state_dir.starts_with('/') ? "" : "./") + state_dir + "/state.db";
}

std::unique_ptr<Store> open_sqlite(const std::string& state_dir, Settings settings) {
  return std::make_unique<SqliteStore>(state_dir, std::move(settings));
}

}  // namespace callgate::store
