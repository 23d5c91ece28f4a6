#include "callgate/net/dialer.h"

#include <thread>

#include "asio.h"
#include "callgate/base/url.h"
#include "callgate/os/sockets.h"
#include "tunnel.h"

namespace callgate::net {

class Dialer::Attempt : public std::enable_shared_from_this<Attempt> {
 public:
  Attempt(Loop& loop, Destination destination, Done done)
      : loop_(loop), destination_(std::move(destination)), done_(std::move(done)), socket_(loop.context()) {
    deadline_.set(destination_.connect_timeout);
  }

  void begin(const Resolution& resolution) {
    if (!done_) return;
    addresses_.assign(resolution.addresses.rbegin(), resolution.addresses.rend());
    error_ = resolution.error.empty() ? "" : "its name does not resolve: " + resolution.error;
    begin_.schedule();
  }

 private:
  void try_next_address() {
    close_socket();
    while (!addresses_.empty()) {
      const Address address = addresses_.back();
      addresses_.pop_back();
      if (connect(address)) return;
    }
    finish(describe_failure(error_));
  }

  bool connect(const Address& address) {
    const Tcp::endpoint endpoint = to_endpoint(address);
    ErrorCode error;
    if (socket_.open(endpoint.protocol(), error)) {
      error_ = error.message();
      return false;
    }
    os::tune_socket(socket_.native_handle(), address.host());
    socket_.async_connect(endpoint,
                          socket_lifetime_.guard([this](ErrorCode outcome) { on_connected(outcome); }));
    // An address that drops packets must leave time for the next, as when IPv6 is broken.
    if (!addresses_.empty()) next_address_.set(destination_.connect_timeout / 4);
    return true;
  }

  void close_socket() {
    ErrorCode ignored;
    std::ignore = socket_.close(ignored);
    socket_lifetime_ = {};
  }

  void on_connected(const ErrorCode& error) {
    next_address_.cancel();
    if (error) {
      error_ = error.message();
      try_next_address();
      return;
    }
    stream_ = open_socket(loop_, os::Descriptor(socket_.release()));
    const auto& proxy = destination_.proxy;
    if (!proxy || !proxy->tls) {
      open_tunnel();
      return;
    }
    stream_ =
        proxy->tls->connect(loop_, std::move(stream_), proxy->url.host, [this](std::string_view failure) {
          failure.empty() ? open_tunnel() : finish(describe_failure(failure));
        });
  }

  void open_tunnel() {
    if (!destination_.proxy || !destination_.tls) {
      shake_hands();
      return;
    }
    tunnel_.emplace(*stream_, *destination_.proxy, join_host_port(destination_.host, destination_.port),
                    [this](std::string_view failure) { failure.empty() ? shake_hands() : finish(failure); });
  }

  void shake_hands() {
    is_past_proxy_ = true;
    if (!destination_.tls) {
      finish("");
      return;
    }
    const std::string& name =
        destination_.certified_name.empty() ? destination_.host : destination_.certified_name;
    stream_ = destination_.tls->connect(loop_, std::move(stream_), name,
                                        [this](std::string_view error) { finish(error); });
  }

  [[nodiscard]] std::string describe_failure(std::string_view error) const {
    return (destination_.proxy && !is_past_proxy_ ? destination_.proxy->name() + ": " : "") +
           std::string(error);
  }

  void finish(std::string_view error) {
    const auto self = shared_from_this();
    deadline_.cancel();
    next_address_.cancel();
    begin_.cancel();
    close_socket();
    if (!error.empty()) stream_.reset();
    if (done_) std::exchange(done_, nullptr)(std::move(stream_), error);
  }

  Loop& loop_;
  Destination destination_;
  Done done_;
  Tcp::socket socket_;
  /// It is renewed with the socket, since the outcome of one that was closed may be queued already.
  Lifetime socket_lifetime_;
  std::optional<TunnelRequest> tunnel_;
  StreamPtr stream_;
  bool is_past_proxy_ = false;
  std::vector<Address> addresses_;  ///< the next is last
  std::string error_;
  Deferred begin_{loop_, [this] { try_next_address(); }};
  Timer next_address_{loop_, [this] { try_next_address(); }};
  Timer deadline_{
      loop_, [this] {
        finish(describe_failure("no connection within " + format_duration(destination_.connect_timeout)));
      }};
};

Dialer::Dialer(Loop& loop, Destination destination)
    : loop_(loop),
      destination_(std::move(destination)),
      first_host_(destination_.proxy ? destination_.proxy->url.host : destination_.host),
      first_port_(destination_.proxy ? destination_.proxy->url.port() : destination_.port) {
  if (canonical_address(first_host_)) {
    known_ = resolve(first_host_, first_port_);
    known_until_ = Clock::time_point::max();
  }
}

std::shared_ptr<Dialer::Attempt> Dialer::dial(Done done) {
  auto attempt = std::make_shared<Attempt>(loop_, destination_, std::move(done));
  if (loop_.now() < known_until_) {
    attempt->begin(known_);
  } else {
    std::erase_if(waiting_, [](const auto& each) { return each.expired(); });
    waiting_.push_back(attempt);
    if (!std::exchange(is_looking_up_, true)) look_up();
  }
  return attempt;
}

/// Asio resolves all names on one thread, and cannot cancel that. On a detached thread, a dead name server
/// delays no other name and no exit.
void Dialer::look_up() {
  const auto report =
      lifetime_.guard(loop_.mailbox(), [this](Resolution found) { on_resolved(std::move(found)); });
  try {
    std::thread([report, host = first_host_, port = first_port_] { report(resolve(host, port)); }).detach();
  } catch (const std::system_error& error) {
    on_resolved({.error = error.what()});
  }
}

void Dialer::on_resolved(Resolution resolution) {
  constexpr std::chrono::seconds kRemembered{5};
  is_looking_up_ = false;
  known_ = std::move(resolution);
  if (known_.error.empty()) known_until_ = loop_.now() + kRemembered;
  for (const auto& each : std::exchange(waiting_, {})) {
    if (const auto attempt = each.lock()) attempt->begin(known_);
  }
}

}  // namespace callgate::net
