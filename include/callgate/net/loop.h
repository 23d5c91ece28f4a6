#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "callgate/base/intrusive.h"
#include "callgate/base/units.h"
#include "callgate/os/files.h"

namespace boost::asio {
class io_context;
}

namespace callgate::net {

using Clock = std::chrono::steady_clock;
using Task = std::function<void()>;

class Loop;

/// A turn of a loop handles all that is ready to be read, and then runs these phases in order. So a turn has
/// one batch for the store and one write to the audit log, before the sends that they cover. The next reads
/// come last, when they are likeliest to find something.
enum class Phase : std::uint8_t { work, store, record, write, tidy, read };

/// Work that runs in its phase of this turn, once however often it was scheduled.
class Deferred : public Linked<Deferred> {
 public:
  Deferred(Loop& loop, Task task, Phase phase = Phase::work)
      : loop_(loop), task_(std::move(task)), phase_(phase) {}

  void schedule();
  void cancel() { unlink(); }

 private:
  friend class Loop;
  Loop& loop_;
  Task task_;
  Phase phase_;
};

/// A coarse deadline. Most are put off, cancelled or destroyed long before they are due, and none of that
/// touches Asio: a distant deadline gets its Asio timer only once it has stood for a while.
class Timer : public Linked<Timer> {
 public:
  /// It expires no sooner than this after it was set, so a delay of zero polls at that pace.
  static constexpr Duration kShortest{20};

  Timer(Loop& loop, Task on_expiry) : loop_(loop), on_expiry_(std::move(on_expiry)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  void set(Duration delay);
  void set(Clock::time_point deadline);
  void cancel() { deadline_.reset(); }
  [[nodiscard]] bool is_set() const { return deadline_.has_value(); }

 private:
  friend class Loop;
  struct Alarm;

  void wait_until(Clock::time_point time);
  void on_alarm();

  Loop& loop_;
  Task on_expiry_;
  std::optional<Clock::time_point> deadline_;
  Clock::time_point alarm_time_ = Clock::time_point::max();
  std::shared_ptr<Alarm> alarm_;
};

/// Posts to a loop from any thread, even one that outlives it.
class Mailbox {
 public:
  void post(Task task) const;

 private:
  friend class Loop;
  struct Slot;
  std::shared_ptr<Slot> slot_;
};

/// As a member, it lets callbacks refer to an object that may be gone by the time that they are called.
class Lifetime {
 public:
  /// `task`, which does nothing once this is destroyed or replaced. It is for this object's own thread.
  auto guard(auto task) const {
    return [alive = std::weak_ptr(alive_), task = std::move(task)](auto&&... values) mutable {
      if (!alive.expired()) task(std::forward<decltype(values)>(values)...);
    };
  }
  /// The same for any thread: the task is posted, with the values that it is given.
  auto guard(Mailbox mailbox, auto task) const {
    return [mailbox = std::move(mailbox), task = guard(std::move(task))](auto... values) {
      mailbox.post([task = task, ... values = std::move(values)]() mutable { task(std::move(values)...); });
    };
  }

 private:
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

/// One thread's Asio context. All that is made on a loop is used on that thread alone, and ends before it.
class Loop {
 public:
  Loop();
  ~Loop();

  /// Runs until stop().
  void run();
  /// Runs until `done`, which is asked every so often.
  void run_until(const std::function<bool()>& done);
  /// Any thread may call it.
  void stop();
  /// Any thread may call it. The task runs after the events that are already waiting.
  void post(Task task);
  /// Posts to another loop with this turn's writes, so that it is woken once for all that the turn has for
  /// it.
  void send(const Mailbox& to, Task task);
  [[nodiscard]] const Mailbox& mailbox() const { return mailbox_; }
  [[nodiscard]] boost::asio::io_context& context() const { return *context_; }

  /// The time, read once a turn.
  Clock::time_point now() {
    if (!now_) read_clock();
    return *now_;
  }

 private:
  friend class Deferred;
  friend class Timer;

  void read_clock();
  void arm_timers();
  void request_end_of_turn();
  void end_turn();
  void flush_outbox();

  std::array<List<Deferred>, static_cast<std::size_t>(Phase::read) + 1> phases_;
  List<Timer> unarmed_;
  std::optional<Clock::time_point> now_;
  bool end_is_requested_ = false;
  Mailbox mailbox_;
  std::vector<std::pair<Mailbox, std::vector<Task>>> outbox_;
  Deferred flush_outbox_{*this, [this] { flush_outbox(); }, Phase::write};
  std::unique_ptr<boost::asio::io_context> context_;
  Timer arming_{*this, [this] { arm_timers(); }};
};

}  // namespace callgate::net
