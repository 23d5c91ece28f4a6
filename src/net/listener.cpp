#include "callgate/net/listener.h"

#include <fcntl.h>

#include "callgate/base/url.h"
#include "callgate/os/log.h"
#include "watch.h"

namespace callgate::net {

class Listener::Acceptor : public std::enable_shared_from_this<Acceptor> {
 public:
  Acceptor(Loop& loop, os::Descriptor socket, Accept accept)
      : socket_(loop),
        accept_(std::move(accept)),
        ready_(loop, [this] { shared_from_this()->accept_some(); }),
        retry_(loop, [this] { ready_.schedule(); }) {
    if (!socket_.open(std::move(socket))) os::fail("cannot listen");
    socket_.on_readable = &ready_;
  }

 private:
  void accept_some() {
    constexpr int kInATurn = 64;
    for (int count = 0; count < kInATurn; ++count) {
      Address peer;

      os::Descriptor accepted(accept4(socket_.get(), peer.raw(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (accepted) {
        starved_ = false;
        accept_(std::move(accepted), peer.host());
      } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
        if (!std::exchange(starved_, true)) {
          log::warn("cannot accept connections: {}; raise `ulimit -n`", os::describe_error(errno));
        }
        retry_.set(Duration(100));
        return;
      } else if (errno == EAGAIN) {
        return;
      }
    }
    ready_.schedule_late();
  }

  Watch socket_;
  Accept accept_;
  Deferred ready_;
  Timer retry_;
  bool starved_ = false;
};

namespace {

os::Descriptor open_place(const ListenPlace& place, bool beside_passed) {
  if (place.socket >= 0) {
    tune_socket(place.socket);
    fcntl(place.socket, F_SETFL, fcntl(place.socket, F_GETFL) | O_NONBLOCK);
    return os::Descriptor(fcntl(place.socket, F_DUPFD_CLOEXEC, 0));
  }
  const Address& address = place.address;
  const std::string where = join_host_port(address.host(), address.port());
  os::Descriptor socket = make_socket(address);
  const int on = 1;
  if (!socket || setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
      bind(socket.get(), address.raw(), address.size) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
    throw std::runtime_error(fmt::format("cannot listen on {}: {}; {}", where, os::describe_error(errno),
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
  ListenPlace place{.socket = socket};
  int listens = 0;
  socklen_t size = sizeof(listens);
  const auto& family = place.address.storage.ss_family;
  if (getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) != 0 || listens == 0 ||
      getsockname(socket, place.address.raw(), &place.address.size) != 0 ||
      (family != AF_INET && family != AF_INET6))
    throw std::runtime_error(
        "a socket from systemd is not one that listens for TCP; use ListenStream=HOST:PORT and Accept=no");
  return place;
}

Listener::Listener(Loop& loop, const std::vector<ListenPlace>& places, const Accept& accept) {
  for (const ListenPlace& place : places) add(loop, open_place(place, places.size() > 1), accept);
}

Listener::Listener(Loop& loop, os::Descriptor socket, const Accept& accept) {
  add(loop, std::move(socket), accept);
}

void Listener::add(Loop& loop, os::Descriptor socket, const Accept& accept) {
  if (acceptors_.empty() && getsockname(socket.get(), address_.raw(), &address_.size) != 0)
    os::fail("cannot listen");
  acceptors_.push_back(std::make_shared<Acceptor>(loop, std::move(socket), accept));
}

}  // namespace callgate::net
