#pragma once

#include <list>
#include <memory>

#include "callgate/gate/loop_context.h"

namespace callgate::gate {

/// A time in which an exchange waits for slow work. It keeps the exchange alive, and keeps in order the
/// events that come meanwhile.
class Suspension {
 public:
  [[nodiscard]] bool is_active() const { return exchange_ != nullptr; }

  void begin(std::shared_ptr<void> exchange) { exchange_ = std::move(exchange); }
  /// Runs `work` on the pool in its caller's turn, and then ends with `then` on the loop.
  void run(LoopContext& context, const identity::Caller& caller, net::Task work, net::Task then) {
    job_ = context.process.pool.run(caller.id,
                                    [this, alive = std::weak_ptr(exchange_), mailbox = context.loop.mailbox(),
                                     work = std::move(work), then = std::move(then)]() mutable {
                                      work();
                                      mailbox.post([this, alive, then = std::move(then)] {
                                        if (!alive.expired() && is_active()) end(then);
                                      });
                                    });
  }
  /// Takes the work back, unless it has begun. The suspension must then be ended.
  [[nodiscard]] bool withdraw(LoopContext& context, const identity::Caller& caller) const {
    return context.process.pool.withdraw(caller.id, job_);
  }
  void defer(net::Task event) { deferred_.push_back(std::move(event)); }

  /// Runs `then`, and the events that waited, until one of them begins another suspension.
  void end(const net::Task& then) {
    const auto alive = std::move(exchange_);
    then();
    while (!is_active() && !deferred_.empty()) {
      const net::Task event = std::move(deferred_.front());
      deferred_.pop_front();
      event();
    }
  }

 private:
  std::shared_ptr<void> exchange_;
  std::uint64_t job_ = 0;
  std::list<net::Task> deferred_;
};

}  // namespace callgate::gate
