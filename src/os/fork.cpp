#include "fork.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <memory>

#include "callgate/base/units.h"

namespace callgate::os {

std::string Fork::Failure::describe() const {
  return fmt::format("cannot {}{}{}: {}", step, *path != '\0' ? " " : "", path, describe_error(error));
}

Fork::Fork(int flags, std::function<void(const Fork&)> body)
    : body_(std::move(body)), shares_files_((flags & CLONE_FILES) != 0) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) fail("cannot make a socket");
  ours_ = Descriptor(ends[0]);
  theirs_ = Descriptor(ends[1]);
  using Stack = std::array<std::max_align_t, 256 * kKiB / sizeof(std::max_align_t)>;
  const auto stack = std::make_unique_for_overwrite<Stack>();
  // This process's handlers must not run in the copy.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_ = clone(run, stack->data() + stack->size(), flags, this);
  const int cause = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = cause;
  if (pid_ < 0) fail((flags & CLONE_NEWUSER) != 0 ? "cannot make a user namespace" : "cannot make a process");
  if (!shares_files_) theirs_ = {};
}

Fork::~Fork() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, __WALL);
}

int Fork::run(void* self) {
  const Fork& fork = *static_cast<const Fork*>(self);
  if (!fork.shares_files_) close(fork.ours_.get());
  if (char go = 0; read(fork.theirs_.get(), &go, 1) != 1) _exit(1);
  fork.body_(fork);
  _exit(0);
}

std::optional<Fork::Failure> Fork::start() {
  if (send(ours_.get(), "", 1, MSG_NOSIGNAL) != 1) fail("cannot start a process");
  // A process that shares our descriptors closes none by ending.
  int status = 0;
  if (shares_files_ && TEMP_FAILURE_RETRY(waitpid(pid_, &status, __WALL)) == pid_) release();
  Failure failure{"finish", "", ECANCELED};
  const auto size =
      TEMP_FAILURE_RETRY(recv(ours_.get(), &failure, sizeof(failure), shares_files_ ? MSG_DONTWAIT : 0));
  return size > 0 || status != 0 ? std::optional(failure) : std::nullopt;
}

int Fork::require(long result, const char* step, const char* path) const {
  if (result >= 0) return static_cast<int>(result);
  const Failure failure{step, path, errno};
  send(theirs_.get(), &failure, sizeof(failure), MSG_NOSIGNAL);
  _exit(1);
}

}  // namespace callgate::os
