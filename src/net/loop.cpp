#include "callgate/net/loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <span>

#include "callgate/base/prefetch.h"
#include "watch.h"

namespace callgate::net {

struct Mailbox::Slot {
  std::mutex mutex;
  Loop* loop = nullptr;
};

void Mailbox::post(Task task) const {
  const std::lock_guard lock(slot_->mutex);
  if (slot_->loop != nullptr) slot_->loop->post(std::move(task));
}

Loop::Loop() : poller_(epoll_create1(EPOLL_CLOEXEC)), bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  // Each write is an edge, so the bell is never read.
  epoll_event wanted{.events = EPOLLIN | EPOLLET, .data = {.ptr = nullptr}};
  if (!poller_ || !bell_ || epoll_ctl(poller_.get(), EPOLL_CTL_ADD, bell_.get(), &wanted) != 0)
    os::fail("cannot wait for events");
  mailbox_.slot_ = std::make_shared<Mailbox::Slot>();
  mailbox_.slot_->loop = this;
}

Loop::~Loop() {
  {
    const std::lock_guard lock(mailbox_.slot_->mutex);
    mailbox_.slot_->loop = nullptr;
  }
  // What a task holds may post another as it goes.
  while (!posted_.empty()) std::exchange(posted_, {}).clear();
}

void Loop::run() {
  while (!stopping_.load() || !stopping_.exchange(false)) turn();
  now_.reset();
}

void Loop::run_until(const std::function<bool()>& done) {
  Timer pause(*this, [this] { stop(); });
  while (!done()) {
    pause.set(Duration());
    run();
  }
}

void Loop::stop() {
  stopping_ = true;
  eventfd_write(bell_.get(), 1);
}

void Loop::post(Task task) {
  bool must_wake = false;
  {
    const std::lock_guard lock(mutex_);
    posted_.push_back(std::move(task));
    must_wake = std::exchange(sleeping_, false);
  }
  if (must_wake) eventfd_write(bell_.get(), 1);
}

void Loop::turn() {
  std::vector<Task> posted = await_events();
  run_through(Phase::work);
  for (Task& task : posted) std::exchange(task, nullptr)();
  if (now() >= next_sweep_) sweep();
  run_through(Phase::tidy);
}

std::vector<Task> Loop::await_events() {
  constexpr int kMostEvents = 256;
  constexpr Duration kLongestSleep = std::chrono::hours(1);
  while (Deferred* next = next_turn_.pop()) next->schedule();
  std::vector<Task> posted;
  bool sleeps = std::all_of(phases_.begin(), phases_.end(), [](const auto& each) { return each.empty(); });
  {
    const std::lock_guard lock(mutex_);
    posted.swap(posted_);
    sleeping_ = sleeps = sleeps && posted.empty();
  }
  Duration patience{};
  if (sleeps) {
    const auto from = Clock::now();
    patience = std::chrono::ceil<Duration>(std::clamp(next_sweep_, from, from + kLongestSleep) - from);
  }
  std::array<epoll_event, kMostEvents> events;  // NOLINT(cppcoreguidelines-pro-type-member-init): an output
  const int count = epoll_wait(poller_.get(), events.data(), kMostEvents, static_cast<int>(patience.count()));
  now_.reset();
  const auto ready = std::span(events).first(static_cast<std::size_t>(std::max(count, 0)));
  for (const epoll_event& event : ready) prefetch(event.data.ptr, sizeof(Watch));
  for (const epoll_event& event : ready) {
    if (event.data.ptr != nullptr) static_cast<Watch*>(event.data.ptr)->note(event.events);
  }
  if (sleeps) {
    const std::lock_guard lock(mutex_);
    sleeping_ = false;
    posted.swap(posted_);
  }
  return posted;
}

void Loop::run_through(Phase last) {
  for (std::size_t phase = 0; phase <= static_cast<std::size_t>(last);) {
    const Deferred* next = phases_[phase].pop();
    if (next == nullptr) {
      ++phase;
      continue;
    }
    // A copy, since the task may destroy its owner.
    const Task task = next->task_;
    task();
    phase = 0;
  }
}

void Loop::wake_by(Clock::time_point deadline) {
  constexpr Duration kGrain{20};
  next_sweep_ = std::min(next_sweep_, std::max(deadline, now() + kGrain));
}

void Loop::sweep() {
  next_sweep_ = Clock::time_point::max();
  auto earliest = Clock::time_point::max();
  timers_.for_each([&](Timer& timer) {
    if (timer.deadline_ > now()) {
      earliest = std::min(earliest, timer.deadline_);
      return;
    }
    timer.cancel();
    const Task task = timer.on_expiry_;
    task();
  });
  wake_by(earliest);
}

}  // namespace callgate::net
