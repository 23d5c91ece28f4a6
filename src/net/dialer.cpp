#include "callgate/net/dialer.h"

#include <fmt/core.h>

#include <thread>

#include "callgate/base/url.h"
#include "watch.h"

namespace callgate::net {

class Dialer::Attempt : public std::enable_shared_from_this<Attempt> {
 public:
  Attempt(Loop& loop, Destination destination, Done done)
      : loop_(loop), destination_(std::move(destination)), done_(std::move(done)), socket_(loop) {
    socket_.on_writable = &connected_;
    deadline_.set(destination_.connect_timeout);
  }

  void begin(const Resolution& resolution) {
    addresses_.assign(resolution.addresses.rbegin(), resolution.addresses.rend());
    error_ = resolution.error.empty() ? "" : "its name does not resolve: " + resolution.error;
    begin_.schedule();
  }

  Seat<Attempt> seat{this};

 private:
  void try_next_address() {
    socket_.release();
    connected_.cancel();
    while (!addresses_.empty()) {
      const Address address = addresses_.back();
      addresses_.pop_back();
      os::Descriptor made = make_socket(address);
      if (made && (connect(made.get(), address.raw(), address.size) == 0 || errno == EINPROGRESS) &&
          socket_.open(std::move(made))) {
        // An address that drops packets must leave time for the next, as when IPv6 is broken.
        if (!addresses_.empty()) patience_.set(destination_.connect_timeout / 4);
        return;
      }
      error_ = os::describe_error(errno);
    }
    finish(error_);
  }

  void on_connected() {
    patience_.cancel();
    int cause = 0;
    socklen_t size = sizeof(cause);
    getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &cause, &size);
    if (cause != 0) {
      error_ = os::describe_error(cause);
      try_next_address();
      return;
    }
    stream_ = open_socket(loop_, socket_.release());
    if (!destination_.tls) {
      finish("");
      return;
    }
    stream_ = destination_.tls->connect(loop_, std::move(stream_), destination_.host,
                                        [this](std::string_view error) { finish(error); });
  }

  void finish(std::string_view error) {
    const auto self = shared_from_this();
    deadline_.cancel();
    patience_.cancel();
    begin_.cancel();
    connected_.cancel();
    socket_.release();
    seat.leave();
    if (!error.empty()) stream_.reset();
    if (done_) std::exchange(done_, nullptr)(std::move(stream_), error);
  }

  Loop& loop_;
  Destination destination_;
  Done done_;
  Watch socket_;
  StreamPtr stream_;
  std::vector<Address> addresses_;  ///< the next is last
  std::string error_;
  Deferred begin_{loop_, [this] { try_next_address(); }};
  Deferred connected_{loop_, [this] { on_connected(); }};
  Timer patience_{loop_, [this] { try_next_address(); }};
  Timer deadline_{
      loop_, [this] { finish("no connection within " + format_duration(destination_.connect_timeout)); }};
};

Dialer::Dialer(Loop& loop, Destination destination) : loop_(loop), destination_(std::move(destination)) {
  if (canonical_address(destination_.host)) {
    known_ = resolve(destination_.host, destination_.port);
    known_until_ = Clock::time_point::max();
  }
}

std::shared_ptr<Dialer::Attempt> Dialer::dial(Done done) {
  auto attempt = std::make_shared<Attempt>(loop_, destination_, std::move(done));
  if (loop_.now() < known_until_) {
    attempt->begin(known_);
  } else {
    waiting_.add(attempt->seat);
    if (!looking_up_) look_up();
  }
  return attempt;
}

/// getaddrinfo cannot be cancelled. On a detached thread, a dead name server delays no other name and no
/// exit.
void Dialer::look_up() {
  looking_up_ = std::make_shared<Dialer*>(this);
  try {
    std::thread([weak = std::weak_ptr(looking_up_), mailbox = loop_.mailbox(), host = destination_.host,
                 port = destination_.port] {
      mailbox.post([weak, resolution = resolve(host, port)] {
        if (const auto dialer = weak.lock()) (*dialer)->on_resolved(resolution);
      });
    }).detach();
  } catch (const std::system_error& error) {
    on_resolved({.error = error.what()});
  }
}

void Dialer::on_resolved(Resolution resolution) {
  constexpr std::chrono::seconds kRemembered{5};
  looking_up_.reset();
  known_ = std::move(resolution);
  if (known_.error.empty()) known_until_ = loop_.now() + kRemembered;
  while (Attempt* attempt = waiting_.pop()) attempt->begin(known_);
}

}  // namespace callgate::net
