#include "callgate/net/stream.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>

#include "callgate/base/buffer.h"
#include "watch.h"

namespace callgate::net {
namespace {

constexpr std::size_t kLargestRead = Inbox::kSize / 2;
/// With less room than this in the inbox, a read waits until the earlier ones have been handed on.
constexpr std::size_t kSmallestRead = Inbox::kSize / 4;
/// Up to this much is gathered by copying; more goes straight to the kernel.
constexpr std::size_t kGatherLimit = 16 * kKiB;

constexpr std::size_t kUsualWrite = kKiB;

bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

// glibc's own functions prepare for the thread's being cancelled, which costs two atomic operations each.
ssize_t receive_now(int socket, char* into, std::size_t room) {
  return syscall(SYS_recvfrom, socket, into, room, 0, nullptr, nullptr);
}

ssize_t send_now(int socket, iovec bytes) {
  return syscall(SYS_sendto, socket, bytes.iov_base, bytes.iov_len, MSG_NOSIGNAL, nullptr, 0);
}

iovec to_iovec(std::string_view bytes) {
  return {const_cast<char*>(bytes.data()), bytes.size()};
}

class KernelStream final : public Stream, public std::enable_shared_from_this<KernelStream> {
 public:
  KernelStream(Loop& loop, os::Descriptor descriptor, bool is_socket)
      : loop_(loop), watch_(loop), is_socket_(is_socket) {
    if (!watch_.open(std::move(descriptor))) {
      read_error_ = write_error_ = errno;
      watch_.readable = true;
    }
    watch_.on_readable = &read_;
  }
  KernelStream(const KernelStream&) = delete;
  KernelStream& operator=(const KernelStream&) = delete;
  ~KernelStream() override { leave_inbox(); }

  void start(Handler& handler) override {
    handler_ = &handler;
    read_later();
  }

  void write(std::string_view bytes) override {
    if (write_error_ != 0 || !watch_.is_open()) return;
    if (!awaits_room() && queued() + bytes.size() > kGatherLimit) bytes.remove_prefix(send(bytes));
    if (sent_ > queued()) queue_.erase_front(std::exchange(sent_, 0));
    queue_.reserve(kUsualWrite);
    queue_.append(bytes);
    // The writer may now wait, even if a further write of this turn empties the queue.
    owes_notice_ = owes_notice_ || congested();
    if (!awaits_room()) flush_.schedule();
  }

  void pause_reading() override { paused_ = true; }

  void resume_reading() override {
    paused_ = false;
    read_later();
  }

  void finish_writing() override {
    finishing_ = true;
    if (!awaits_room()) flush_.schedule();
  }

  void close() override {
    if (queued() > 0 && watch_.is_open()) send({});
    handler_ = nullptr;
    flush_.cancel();
    read_.cancel();
    hand_on_.cancel();
    leave_inbox();
    watch_.release();
  }

  [[nodiscard]] std::size_t queued() const override { return queue_.size() - sent_; }
  [[nodiscard]] std::uint64_t written() const override { return written_; }

  [[nodiscard]] bool has_ended() const override { return watch_.ended || at_end_ || write_error_ != 0; }

  [[nodiscard]] bool has_news() const override {
    pollfd probe{watch_.get(), POLLIN, 0};
    return !arrived_.empty() || poll(&probe, 1, 0) != 0;
  }

 private:
  [[nodiscard]] bool awaits_room() const { return watch_.on_writable != nullptr; }

  /// A stream is read once a turn, so that none can keep the others waiting.
  void read_later() {
    if (watch_.readable && !paused_ && handler_ != nullptr) read_.schedule_late();
  }

  void read() {
    if (paused_ || handler_ == nullptr) return;
    hand_on_.schedule();
    Inbox& inbox = loop_.inbox();
    const std::size_t room = std::min(Inbox::kSize - inbox.used, kLargestRead);
    is_crowded_out_ = room < kSmallestRead;
    if (is_crowded_out_ || read_error_ != 0) return;
    handler_->expect_data();
    char* const into = inbox.bytes->data() + inbox.used;
    const auto count = is_socket_ ? receive_now(watch_.get(), into, room) : ::read(watch_.get(), into, room);
    if (count > 0) {
      arrived_ = {into, static_cast<std::size_t>(count)};
      inbox.used += arrived_.size();
      ++inbox.holders;
      // A short read empties a socket. It does not empty a terminal.
      watch_.readable = arrived_.size() == room || watch_.ended || !is_socket_;
    } else if (count == 0) {
      at_end_ = true;
    } else if (would_block()) {
      watch_.readable = errno == EINTR;
    } else {
      read_error_ = errno;
    }
  }

  void hand_on() {
    const auto self = shared_from_this();
    if (is_crowded_out_) {
      // Those that fill the inbox were scheduled before this.
      read();
    } else if (at_end_ || read_error_ != 0) {
      end(at_end_ ? "" : os::describe_error(read_error_));
    } else {
      // The inbox is not read into again before this returns, even if the handler closes the stream.
      if (!arrived_.empty() && handler_ != nullptr) handler_->on_data(arrived_);
      leave_inbox();
      read_later();
    }
  }

  void leave_inbox() {
    if (!std::exchange(arrived_, {}).empty() && --loop_.inbox().holders == 0) loop_.inbox().used = 0;
  }

  ssize_t write_parts(std::array<iovec, 2>& parts) {
    if (!is_socket_) return writev(watch_.get(), parts.data(), 2);
    if (parts[1].iov_len == 0) return send_now(watch_.get(), parts[0]);
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    return sendmsg(watch_.get(), &message, MSG_NOSIGNAL);
  }

  /// Writes the queue and then `more`, and returns how much of `more` went.
  std::size_t send(std::string_view more) {
    const std::size_t waiting = queued();
    std::array<iovec, 2> parts{to_iovec(queue_.view().substr(sent_)), to_iovec(more)};
    const auto result = write_parts(parts);
    if (result < 0 && !would_block()) write_error_ = errno;
    const auto count = static_cast<std::size_t>(std::max<ssize_t>(result, 0));
    written_ += count;
    sent_ += std::min(count, waiting);
    if (queued() == 0) {
      queue_ = {};
      sent_ = 0;
    }
    return count - std::min(count, waiting);
  }

  void flush() {
    owes_notice_ = std::exchange(watch_.on_writable, nullptr) != nullptr || owes_notice_;
    if (queued() > 0 && write_error_ == 0) send({});
    if (write_error_ != 0) {
      // A peer that refuses a request may close without reading it, so its answer is still to be read.
      queue_ = {};
      sent_ = 0;
      if (is_socket_) resume_reading();
      if (!is_socket_) shared_from_this()->end(os::describe_error(write_error_));
    } else if (queued() > 0) {
      watch_.on_writable = &flush_;
      if (watch_.is_always_ready()) flush_.schedule_late();
    } else {
      if (finishing_ && is_socket_) shutdown(watch_.get(), SHUT_WR);
      if (finishing_ && !is_socket_) close();
      if (std::exchange(owes_notice_, false) && handler_ != nullptr)
        shared_from_this()->handler_->on_drained();
    }
  }

  void end(std::string_view error) {
    if (Handler* handler = std::exchange(handler_, nullptr)) handler->on_closed(error);
  }

  Loop& loop_;
  Handler* handler_ = nullptr;
  Deferred read_{loop_, [this] { read(); }, Phase::read};
  Deferred hand_on_{loop_, [this] { hand_on(); }};
  Deferred flush_{loop_, [this] { flush(); }, Phase::write};
  Watch watch_;
  /// In the loop's inbox.
  std::string_view arrived_;
  Buffer queue_;
  std::size_t sent_ = 0;
  std::uint64_t written_ = 0;
  int read_error_ = 0;
  int write_error_ = 0;
  bool is_socket_;
  bool is_crowded_out_ = false;
  bool at_end_ = false;
  bool paused_ = false;
  bool owes_notice_ = false;
  bool finishing_ = false;
};

}  // namespace

StreamPtr open_socket(Loop& loop, os::Descriptor socket) {
  return StreamPtr(std::make_shared<KernelStream>(loop, std::move(socket), true));
}

StreamPtr open_pipe(Loop& loop, os::Descriptor end) {
  return StreamPtr(std::make_shared<KernelStream>(loop, std::move(end), false));
}

}  // namespace callgate::net
