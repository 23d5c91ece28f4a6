#include "callgate/net/listener.h"

#include <fcntl.h>

#include <filesystem>

#include "asio.h"
#include "callgate/base/url.h"
#include "callgate/os/log.h"
#include "callgate/os/sockets.h"

namespace callgate::net {
namespace {

template <typename Protocol>
class Acceptor {
 public:
  using Socket = typename Protocol::acceptor;

  Acceptor(Loop& loop, Socket socket, Listener::Accept accept)
      : socket_(std::move(socket)), accept_(std::move(accept)), retry_(loop, [this] { wait(); }) {
    socket_.non_blocking(true);
    // Asio would otherwise block until the next connection, when one is aborted before it is accepted.
    socket_.set_option(typename Socket::enable_connection_aborted(true));
    wait();
  }

 private:
  void wait() {
    socket_.async_wait(Socket::wait_read, lifetime_.guard([this](ErrorCode /*error*/) { accept_some(); }));
  }

  /// One connection a turn would leave a burst waiting behind a busy loop.
  void accept_some() {
    constexpr int kInATurn = 64;
    ErrorCode error;
    for (int count = 0; count < kInATurn && !error; ++count) {
      typename Protocol::endpoint peer;
      auto accepted = socket_.accept(peer, error);
      if (error) break;
      has_warned_ = false;
      os::Descriptor descriptor(accepted.release());
      fcntl(descriptor.get(), F_SETFD, FD_CLOEXEC);
      accept_(std::move(descriptor), host_of(peer));
    }
    const int cause = error.value();
    if (cause != EMFILE && cause != ENFILE && cause != ENOBUFS && cause != ENOMEM) {
      wait();
      return;
    }
    if (!std::exchange(has_warned_, true))
      log::warn("cannot accept connections: {}; raise `ulimit -n`", error.message());
    retry_.set(Duration(100));
  }

  static std::string host_of(const Tcp::endpoint& peer) { return to_address(peer).host(); }
  static std::string host_of(const Local::endpoint& /*peer*/) { return {}; }

  Socket socket_;
  Listener::Accept accept_;
  Timer retry_;
  bool has_warned_ = false;
  Lifetime lifetime_;
};

Tcp::acceptor open_place(Loop& loop, const ListenPlace& place, bool beside_passed) {
  const Tcp::endpoint endpoint = to_endpoint(place.address);
  const std::string where = join_host_port(place.address.host(), place.address.port());
  Tcp::acceptor socket(loop.context());
  try {
    if (place.socket >= 0) {
      socket.assign(endpoint.protocol(), dup(place.socket));
    } else {
      socket.open(endpoint.protocol());
    }
    os::tune_socket(socket.native_handle(), place.address.host());
    if (place.socket >= 0) return socket;
    socket.set_option(Tcp::acceptor::reuse_address(true));
    socket.bind(endpoint);
    socket.listen();
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(fmt::format("cannot listen on {}: {}; {}", where, error.code().message(),
                                         beside_passed
                                             ? "set the address with `systemctl edit callgate.socket` instead"
                                             : "choose another address or port"));
  }
  if (beside_passed)
    log::warn("{} is not among systemd's sockets, so it refuses connections during a restart", where);
  return socket;
}

}  // namespace

ListenPlace ListenPlace::of_socket(int socket) {
  Tcp::endpoint bound;
  auto room = static_cast<socklen_t>(bound.capacity());
  if (!os::is_listening(socket) || getsockname(socket, bound.data(), &room) != 0 ||
      (bound.data()->sa_family != AF_INET && bound.data()->sa_family != AF_INET6))
    throw std::runtime_error(
        "a socket from systemd is not one that listens for TCP; use ListenStream=HOST:PORT and Accept=no");
  return {to_address(bound), socket};
}

Listener::Listener(Loop& loop, const std::vector<ListenPlace>& places, const Accept& accept) {
  for (const ListenPlace& place : places) {
    auto socket = open_place(loop, place, places.size() > 1);
    if (acceptors_.empty()) address_ = to_address(socket.local_endpoint());
    acceptors_.push_back(std::make_shared<Acceptor<Tcp>>(loop, std::move(socket), accept));
  }
}

Listener::Listener(Loop& loop, const std::string& path, const Accept& accept) try {
  Local::socket probe(loop.context(), Local());
  probe.non_blocking(true);
  const Local::endpoint at(path);
  if (std::filesystem::is_socket(path) && connect(probe.native_handle(), at.data(), at.size()) != 0 &&
      errno == ECONNREFUSED)
    std::filesystem::remove(path);
  Local::acceptor socket(loop.context(), Local());
  socket.bind(at);
  std::filesystem::permissions(path,
                               std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  socket.listen();
  acceptors_.push_back(std::make_shared<Acceptor<Local>>(loop, std::move(socket), accept));
} catch (const boost::system::system_error& error) {
  throw std::runtime_error(fmt::format("cannot listen on {}: {}", path, error.code().message()));
}

std::string ask_locally(const std::string& path, Duration timeout) {
  Local::iostream stream;
  stream.expires_after(timeout);
  stream.connect(Local::endpoint(path));
  if (!stream)
    throw std::runtime_error(
        fmt::format("cannot reach a running callgate at {}: {}", path, stream.error().message()));
  std::string answer(kMiB, '\0');
  answer.resize(static_cast<std::size_t>(stream.read(answer.data(), kMiB).gcount()));
  if (stream.error() && stream.error() != asio::error::eof)
    throw std::runtime_error(fmt::format("no answer came from {}: {}", path, stream.error().message()));
  return answer;
}

}  // namespace callgate::net
