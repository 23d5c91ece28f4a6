#include "callgate/net/signal.h"

#include <fcntl.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <csignal>

#include "watch.h"

namespace callgate::net {
namespace {

/// For each signal an eventfd, or 0. It is never closed, as a handler may be running on another thread.
std::array<std::atomic<int>, NSIG> bells;

extern "C" void ring_bell(int number) {
  const int saved = errno;
  eventfd_write(bells[static_cast<std::size_t>(number)], 1);
  errno = saved;
}

}  // namespace

Signal::Signal(Loop& loop, int number, Task task)
    : run_(loop, std::move(task)), bell_(std::make_unique<Watch>(loop)) {
  std::atomic<int>& bell = bells.at(static_cast<std::size_t>(number));
  if (bell <= 0) bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  eventfd_t earlier = 0;
  eventfd_read(bell, &earlier);
  if (!bell_->open(os::Descriptor(fcntl(bell, F_DUPFD_CLOEXEC, 0)))) os::fail("cannot wait for signals");
  bell_->on_readable = &run_;
  struct sigaction action{};
  action.sa_handler = ring_bell;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

Signal::~Signal() = default;

}  // namespace callgate::net
