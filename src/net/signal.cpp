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

struct Signal::Set : asio::signal_set {
  using asio::signal_set::signal_set;
};

Signal::Signal(Loop& loop, int number, Task task)
    : set_(std::make_shared<Set>(loop.context(), number)), task_(std::move(task)) {
  catch_for_good(number);
  wait();
}

void Signal::wait() {
  set_->async_wait(lifetime_.guard([this](const ErrorCode& /*cancelled*/, int /*number*/) {
    wait();
    task_();
  }));
}

}  // namespace callgate::net
