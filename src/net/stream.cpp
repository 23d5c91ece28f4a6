#include "callgate/net/stream.h"

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <poll.h>

#include <array>

#include "asio.h"
#include "callgate/base/buffer.h"

namespace callgate::net {
namespace {

using AnySocket = asio::basic_stream_socket<asio::generic::stream_protocol, Executor>;
using Pipe = asio::posix::basic_stream_descriptor<Executor>;

/// Up to this much is gathered by copying; more goes straight to the kernel.
constexpr std::size_t kGatherLimit = 16 * kKiB;

/// A read that has to wait has only this much memory.
constexpr std::size_t kWaitingRead = kKiB;

/// Any more is read without waiting and handed on at once, so one buffer serves a whole thread.
asio::mutable_buffer large_buffer() {
  using Bytes = std::array<char, 256 * kKiB>;
  thread_local const auto kBytes = std::make_unique_for_overwrite<Bytes>();
  return asio::buffer(*kBytes);
}

bool would_block(const ErrorCode& error) {
  return error == asio::error::would_block || error == asio::error::interrupted;
}

template <typename Device>
class AsioStream final : public Stream, public std::enable_shared_from_this<AsioStream<Device>> {
 public:
  static constexpr bool kIsSocket = std::is_same_v<Device, AnySocket>;

  /// If Asio cannot take the descriptor, the first read or write reports that.
  AsioStream(Loop& loop, os::Descriptor descriptor)
      : device_(loop.context()),
        read_(
            loop, [this] { read(); }, Phase::read),
        flush_(loop, [this] { flush(); }, Phase::write) {
    ErrorCode error;
    if constexpr (kIsSocket) {
      device_.assign({AF_UNSPEC, 0}, descriptor.get(), error);
    } else {
      device_.assign(descriptor.get(), error);
    }
    if (error) return;
    descriptor.release();
    device_.non_blocking(true, error);
  }

  void start(Handler& handler) override {
    handler_ = &handler;
    await_input();
  }

  void write(std::string_view bytes) override {
    if (write_error_) return;
    if (!awaits_room_ && queued() + bytes.size() > kGatherLimit) bytes.remove_prefix(send(bytes));
    if (sent_ > queued()) {
      std::copy(queue_.begin() + sent_, queue_.end(), queue_.begin());
      queue_.resize(queue_.size() - std::exchange(sent_, 0));
    }
    append(queue_, bytes);
    // The writer may now wait, even if a further write of this turn empties the queue.
    owes_notice_ = owes_notice_ || congested();
    if (!awaits_room_) flush_.schedule();
  }

  void pause_reading() override { paused_ = true; }

  void resume_reading() override {
    paused_ = false;
    await_input();
  }

  void finish_writing() override {
    finishing_ = true;
    if (!awaits_room_) flush_.schedule();
  }

  void close() override {
    if (queued() > 0) send({});
    handler_ = nullptr;
    write_error_ = asio::error::bad_descriptor;
    read_.cancel();
    flush_.cancel();
    ErrorCode ignored;
    device_.close(ignored);
  }

  [[nodiscard]] std::size_t queued() const override { return queue_.size() - sent_; }
  [[nodiscard]] std::uint64_t written() const override { return written_; }

  [[nodiscard]] bool has_news() override {
    pollfd probe{device_.native_handle(), POLLIN, 0};
    return poll(&probe, 1, 0) != 0;
  }

 private:
  [[nodiscard]] bool wants_input() const { return !paused_ && handler_ != nullptr; }

  void await_input() {
    if (wants_input() && !is_reading_) read_.schedule();
  }

  void read() {
    if (!wants_input()) return;
    is_reading_ = true;
    device_.async_read_some(asio::buffer(input_),
                            [self = this->shared_from_this()](const ErrorCode& error, std::size_t count) {
                              self->on_read(error, count);
                            });
  }

  /// A stream hands on a bounded amount in a turn, so that none can keep the others waiting.
  void on_read(ErrorCode error, std::size_t count) {
    if (count > 0 && handler_ != nullptr) handler_->on_data({input_.data(), count});
    if (count == input_.size() && wants_input()) {
      const auto buffer = large_buffer();
      count = device_.read_some(buffer, error);
      if (count > 0) handler_->on_data({static_cast<const char*>(buffer.data()), count});
    }
    if (error && !would_block(error)) end(error == asio::error::eof ? "" : error.message());
    is_reading_ = false;
    await_input();
  }

  /// Writes the queue and then `more`, and returns how much of `more` went.
  std::size_t send(std::string_view more) {
    const auto waiting = asio::buffer(view(queue_).substr(sent_));
    ErrorCode error;
    const std::size_t count = more.empty()
                                  ? device_.write_some(waiting, error)
                                  : device_.write_some(std::array{waiting, asio::buffer(more)}, error);
    if (!would_block(error)) write_error_ = error;
    written_ += count;
    sent_ += std::min(count, waiting.size());
    if (queued() == 0) drop_queue();
    return count - std::min(count, waiting.size());
  }

  void drop_queue() {
    clear(queue_, kKiB);
    sent_ = 0;
  }

  void flush() {
    if (queued() > 0 && !write_error_) send({});
    if (write_error_) {
      drop_queue();
      // A peer that refuses a request may close without reading it, so its answer is still to be read.
      if (kIsSocket) resume_reading();
      if (!kIsSocket) this->shared_from_this()->end(write_error_.message());
    } else if (queued() > 0) {
      await_room();
    } else {
      if (finishing_) end_output();
      if (std::exchange(owes_notice_, false) && handler_ != nullptr)
        this->shared_from_this()->handler_->on_drained();
    }
  }

  void await_room() {
    owes_notice_ = awaits_room_ = true;
    device_.async_wait(Device::wait_write, [self = this->shared_from_this()](const ErrorCode& /*error*/) {
      self->awaits_room_ = false;
      if (self->device_.is_open()) self->flush_.schedule();
    });
  }

  void end_output() {
    if constexpr (kIsSocket) {
      ErrorCode ignored;
      device_.shutdown(Device::shutdown_send, ignored);
    } else {
      close();
    }
  }

  void end(std::string_view error) {
    if (Handler* handler = std::exchange(handler_, nullptr)) handler->on_closed(error);
  }

  Device device_;
  Handler* handler_ = nullptr;
  Deferred read_;
  Deferred flush_;
  std::size_t sent_ = 0;
  std::uint64_t written_ = 0;
  ErrorCode write_error_;
  bool is_reading_ = false;
  bool awaits_room_ = false;
  bool paused_ = false;
  bool owes_notice_ = false;
  bool finishing_ = false;
  Buffer queue_;
  std::array<char, kWaitingRead> input_;
};

}  // namespace

StreamPtr open_socket(Loop& loop, os::Descriptor socket) {
  return StreamPtr(std::make_shared<AsioStream<AnySocket>>(loop, std::move(socket)));
}

StreamPtr open_pipe(Loop& loop, os::Descriptor end) {
  return StreamPtr(std::make_shared<AsioStream<Pipe>>(loop, std::move(end)));
}

}  // namespace callgate::net
