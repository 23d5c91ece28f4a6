#include "callgate/net/loop.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <algorithm>
#include <mutex>

#include "asio.h"

namespace callgate::net {

void Deferred::schedule() {
  if (is_linked()) return;
  loop_.phases_[static_cast<std::size_t>(phase_)].push_back(*this);
  loop_.request_end_of_turn();
}

struct Mailbox::Slot {
  std::mutex mutex;
  Loop* loop = nullptr;
};

void Mailbox::post(Task task) const {
  const std::lock_guard lock(slot_->mutex);
  if (slot_->loop != nullptr) slot_->loop->post(std::move(task));
}

// The hint says that other threads post to it, but do none of its I/O.
Loop::Loop() : context_(std::make_unique<asio::io_context>(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO)) {
  mailbox_.slot_ = std::make_shared<Mailbox::Slot>();
  mailbox_.slot_->loop = this;
}

Loop::~Loop() {
  // What a waiting task holds may schedule work as it is destroyed.
  end_is_requested_ = true;
  std::exchange(outbox_, {}).clear();
  const std::lock_guard lock(mailbox_.slot_->mutex);
  mailbox_.slot_->loop = nullptr;
}

void Loop::run() {
  const auto even_when_idle = asio::make_work_guard(*context_);
  now_.reset();
  context_->run();
  context_->restart();
  end_turn();
}

void Loop::run_until(const std::function<bool()>& done) {
  Timer pause(*this, [this] { stop(); });
  while (!done()) {
    pause.set(Duration());
    run();
  }
}

void Loop::stop() {
  context_->stop();
}

void Loop::post(Task task) {
  asio::post(*context_, std::move(task));
}

void Loop::send(const Mailbox& to, Task task) {
  auto batch = std::ranges::find(outbox_, to.slot_, [](const auto& each) { return each.first.slot_; });
  if (batch == outbox_.end()) batch = outbox_.emplace(batch, to, std::vector<Task>());
  batch->second.push_back(std::move(task));
  flush_outbox_.schedule();
}

void Loop::flush_outbox() {
  for (auto& [to, tasks] : std::exchange(outbox_, {})) {
    to.post([tasks = std::move(tasks)] {
      for (const Task& task : tasks) task();
    });
  }
}

/// The turn's end forgets the time again, before the loop can sleep.
void Loop::read_clock() {
  now_ = Clock::now();
  request_end_of_turn();
}

/// Asio runs what is posted after the handlers that are ready already.
void Loop::request_end_of_turn() {
  if (!std::exchange(end_is_requested_, true)) asio::post(*context_, [this] { end_turn(); });
}

void Loop::end_turn() {
  end_is_requested_ = true;
  for (std::size_t phase = 0; phase < phases_.size();) {
    const Deferred* next = pop<Deferred>(phases_[phase]);
    if (next == nullptr) {
      ++phase;
      continue;
    }
    // It is copied, since the task may destroy its owner.
    const Task task = next->task_;
    task();
    phase = 0;
  }
  now_.reset();
  end_is_requested_ = false;
}

/// A handler that is already queued cannot be cancelled, so it asks whether this still lives.
struct Timer::Alarm : asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> {
  using basic_waitable_timer::basic_waitable_timer;
  Lifetime lifetime;
};

void Timer::set(Duration delay) {
  set(loop_.now() + delay);
}

void Timer::set(Clock::time_point deadline) {
  constexpr Duration kArmedWithin{500};
  deadline_ = deadline;
  if (deadline >= alarm_time_) return;
  if (deadline <= loop_.now() + kArmedWithin) {
    wait_until(std::max(deadline, loop_.now() + kShortest));
  } else if (!is_linked()) {
    loop_.unarmed_.push_back(*this);
    if (!loop_.arming_.is_set()) loop_.arming_.set(kArmedWithin);
  }
}

void Loop::arm_timers() {
  while (auto* timer = pop<Timer>(unarmed_)) {
    if (timer->deadline_) timer->wait_until(*timer->deadline_);
  }
}

void Timer::wait_until(Clock::time_point time) {
  if (time >= alarm_time_) return;
  if (!alarm_) alarm_ = std::make_shared<Alarm>(loop_.context());
  alarm_->expires_at(alarm_time_ = time);
  alarm_->async_wait(alarm_->lifetime.guard([this](const ErrorCode& cancelled) {
    if (!cancelled) on_alarm();
  }));
}

void Timer::on_alarm() {
  alarm_time_ = Clock::time_point::max();
  if (!deadline_) return;
  // The turn's time may be from before the alarm.
  if (*deadline_ > loop_.now()) {
    wait_until(*deadline_);
    return;
  }
  deadline_.reset();
  const Task task = on_expiry_;
  task();
}

}  // namespace callgate::net
