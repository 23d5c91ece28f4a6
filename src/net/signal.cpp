#include "callgate/net/signal.h"

#include <boost/asio/signal_set.hpp>

#include <csignal>

#include "asio.h"

namespace callgate::net {
namespace {

/// Asio restores a signal's default action when its last set goes, so one set is never destroyed.
void catch_for_good(int number) {
  static auto* const kNeverRun = new asio::io_context(1);
  static auto* const kCaught = new asio::signal_set(*kNeverRun);
  kCaught->add(number);
  // Asio's handler would interrupt the system calls of other threads.
  struct sigaction action{};
  sigaction(number, nullptr, &action);
  action.sa_flags |= SA_RESTART;
  sigaction(number, &action, nullptr);
}

}  // namespace

class Signal::Waiter : public std::enable_shared_from_this<Waiter> {
 public:
  Waiter(Loop& loop, int number, Task task) : signals_(loop.context(), number), task_(std::move(task)) {}

  void wait() {
    signals_.async_wait([weak = weak_from_this()](const ErrorCode& cancelled, int /*number*/) {
      const auto self = weak.lock();
      if (!self || cancelled) return;
      self->wait();
      self->task_();
    });
  }

 private:
  asio::signal_set signals_;
  Task task_;
};

Signal::Signal(Loop& loop, int number, Task task)
    : waiter_(std::make_shared<Waiter>(loop, number, std::move(task))) {
  catch_for_good(number);
  waiter_->wait();
}

}  // namespace callgate::net
