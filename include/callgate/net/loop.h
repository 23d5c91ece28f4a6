#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "callgate/base/roster.h"
#include "callgate/base/units.h"
#include "callgate/os/files.h"

namespace callgate::net {

using Clock = std::chrono::steady_clock;
using Task = std::function<void()>;

class Timer;
class Deferred;

/// The parts of a turn, in order. All of a turn's reads are done together, then all of its deciding, and so
/// on: each kind of work then finds its code in the processor's caches, and a batch is as large as it can be.
enum class Phase : std::uint8_t { read, work, store, record, write, tidy };

/// Posts to a loop from any thread, even one that outlives it.
class Mailbox {
 public:
  void post(Task task) const;

 private:
  friend class Loop;
  struct Slot;
  std::shared_ptr<Slot> slot_;
};

/// What a turn has read from all its streams, so that none needs a buffer of its own.
struct Inbox {
  static constexpr std::size_t kSize = 256 * kKiB;
  using Bytes = std::array<char, kSize>;

  /// Left uninitialised, so that a quiet process never touches most of it.
  std::unique_ptr<Bytes> bytes = std::make_unique_for_overwrite<Bytes>();
  std::size_t used = 0;
  /// The streams whose bytes are still in it.
  std::size_t holders = 0;
};

/// One thread's event loop. All that is made on a loop is used on that thread alone.
///
/// It is written on epoll, since Asio wants a buffer for each pending read and tries each read at once.
class Loop {
 public:
  /// Throws std::runtime_error.
  Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  /// Runs until stop().
  void run();
  /// Runs until `done`, which is asked every so often.
  void run_until(const std::function<bool()>& done);
  /// From any thread.
  void stop();
  /// From any thread. The task runs after the events that are already waiting.
  void post(Task task);
  [[nodiscard]] const Mailbox& mailbox() const { return mailbox_; }

  /// The time, read once a turn.
  Clock::time_point now() {
    if (!now_) now_ = Clock::now();
    return *now_;
  }

  Inbox& inbox() { return inbox_; }

 private:
  friend class Timer;
  friend class Deferred;
  friend class Watch;

  static constexpr std::size_t kPhases = static_cast<std::size_t>(Phase::tidy) + 1;

  void turn();
  /// Returns what was posted before it looked, or while it slept.
  std::vector<Task> await_events();
  void run_through(Phase last);
  void wake_by(Clock::time_point deadline);
  void sweep();

  os::Descriptor poller_;
  os::Descriptor bell_;
  Inbox inbox_;
  Roster<Timer> timers_;
  std::array<Roster<Deferred>, kPhases> phases_;
  Roster<Deferred> next_turn_;
  std::optional<Clock::time_point> now_;
  Clock::time_point next_sweep_ = Clock::time_point::max();
  std::atomic<bool> stopping_{false};
  Mailbox mailbox_;
  std::mutex mutex_;
  bool sleeping_ = false;
  std::vector<Task> posted_;
};

/// A coarse deadline. Setting one costs no system call: the loop sweeps them all, at most every 20 ms.
class Timer {
 public:
  Timer(Loop& loop, Task on_expiry) : loop_(loop), on_expiry_(std::move(on_expiry)) {}

  void set(Duration delay) { set(loop_.now() + delay); }
  void set(Clock::time_point deadline) {
    deadline_ = deadline;
    if (!seat_.taken()) loop_.timers_.add(seat_);
    if (deadline < loop_.next_sweep_) loop_.wake_by(deadline);
  }
  void cancel() { seat_.leave(); }
  [[nodiscard]] bool is_set() const { return seat_.taken(); }

 private:
  friend class Loop;
  Loop& loop_;
  Task on_expiry_;
  Clock::time_point deadline_;
  Seat<Timer> seat_{this};
};

/// Work that runs in its phase of this turn, once however often it was scheduled.
class Deferred {
 public:
  Deferred(Loop& loop, Task task, Phase phase = Phase::work)
      : loop_(loop), task_(std::move(task)), phase_(phase) {}

  void schedule() {
    if (!seat_.taken()) loop_.phases_[static_cast<std::size_t>(phase_)].add(seat_);
  }
  /// In the turn after this one, which follows at once.
  void schedule_late() {
    if (!seat_.taken()) loop_.next_turn_.add(seat_);
  }
  void cancel() { seat_.leave(); }

 private:
  friend class Loop;

  Loop& loop_;
  Task task_;
  Phase phase_;
  Seat<Deferred> seat_{this};
};

}  // namespace callgate::net
