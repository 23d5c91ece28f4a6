#include "watch.h"

#include <sys/epoll.h>

#include <cerrno>

namespace callgate::net {

bool Watch::open(os::Descriptor descriptor) {
  release();
  epoll_event wanted{.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, .data = {.ptr = this}};
  const bool added = epoll_ctl(loop_.poller_.get(), EPOLL_CTL_ADD, descriptor.get(), &wanted) == 0;
  if (!added && errno != EPERM) return false;
  descriptor_ = std::move(descriptor);
  readable = is_always_ready_ = !added;
  ended = false;
  return true;
}

/// Closing alone would leave it in the set for as long as a copy is open anywhere.
os::Descriptor Watch::release() {
  if (descriptor_ && !is_always_ready_) epoll_ctl(loop_.poller_.get(), EPOLL_CTL_DEL, get(), nullptr);
  return std::move(descriptor_);
}

/// It runs none of the owner's code, so no watch can end while the loop holds events for it.
void Watch::note(std::uint32_t events) {
  ended = ended || (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
  if ((events & EPOLLIN) != 0 || ended) {
    readable = true;
    if (on_readable != nullptr) on_readable->schedule();
  }
  if ((events & (EPOLLOUT | EPOLLHUP | EPOLLERR)) != 0 && on_writable != nullptr) on_writable->schedule();
}

}  // namespace callgate::net
