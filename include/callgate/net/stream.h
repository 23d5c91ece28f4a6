#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "callgate/base/budget.h"
#include "callgate/net/flow.h"
#include "callgate/net/loop.h"
#include "callgate/os/files.h"

namespace callgate::net {

/// Bytes in both directions: a socket, a pipe, or TLS over a socket.
/// A stream never calls its handler from within one of its own methods.
class Stream {
 public:
  /// With more than this queued, a writer should wait for on_drained().
  static constexpr std::size_t kHighWater = 64 * kKiB;

  class Handler {
   public:
    /// `bytes` is valid only during the call. One more call may come after pause_reading().
    virtual void on_data(std::string_view /*bytes*/) {}
    /// The last call. `error` is empty if the peer ended in good order.
    virtual void on_closed(std::string_view error) = 0;
    /// All that had to be queued has gone out.
    virtual void on_drained() {}

   protected:
    ~Handler() = default;
  };

  virtual ~Stream() = default;

  /// Starts reading. May be called again to hand the stream over.
  virtual void start(Handler& handler) = 0;
  /// Small writes of one turn leave in one system call.
  virtual void write(std::string_view bytes) = 0;
  virtual void pause_reading() = 0;
  virtual void resume_reading() = 0;
  /// Ends our direction once the queue is empty.
  virtual void finish_writing() = 0;
  /// Sends what can be sent without waiting, and closes. The handler is not called again.
  virtual void close() = 0;

  [[nodiscard]] virtual std::size_t queued() const = 0;
  [[nodiscard]] virtual std::uint64_t written() const = 0;
  /// Asks the kernel whether the peer has closed or spoken, though no event has told us yet.
  [[nodiscard]] virtual bool has_news() = 0;

  [[nodiscard]] bool congested() const { return queued() > kHighWater; }
};

using StreamPtr = Owner<Stream, &Stream::close>;

/// Takes over a connected socket.
StreamPtr open_socket(Loop& loop, os::Descriptor socket);

/// Takes over one end of a pipe, a terminal or a file. To write only, pause it before
/// starting it. finish_writing() closes it.
StreamPtr open_pipe(Loop& loop, os::Descriptor end);

/// Keeps what a parser could not yet use, and copies nothing when it uses everything.
class Backlog {
 public:
  /// Calls `parse(std::string_view&)` on the backlog and `bytes`, and keeps what that leaves in the view.
  template <typename Parse>
  void feed(std::string_view bytes, const Parse& parse) {
    if (start_ == kept_.size()) {
      parse(bytes);
      kept_ = bytes;
      start_ = 0;
      return;
    }
    if (!bytes.empty()) kept_.erase(0, std::exchange(start_, 0)).append(bytes);
    std::string_view rest = std::string_view(kept_).substr(start_);
    parse(rest);
    start_ = kept_.size() - rest.size();
    if (rest.empty()) {
      discard(kept_);
      start_ = 0;
    }
  }

  [[nodiscard]] std::size_t size() const { return kept_.size() - start_; }

 private:
  std::string kept_;
  std::size_t start_ = 0;
};

}  // namespace callgate::net
