#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "callgate/net/address.h"
#include "callgate/net/forward_proxy.h"
#include "callgate/net/stream.h"
#include "callgate/net/tls.h"

namespace callgate::net {

struct Destination {
  std::string host;
  std::uint16_t port = 0;
  std::shared_ptr<const TlsContext> tls;  ///< null for plain TCP
  Duration connect_timeout = std::chrono::seconds(10);
  /// TLS goes through a tunnel. A plain connection ends at the proxy.
  std::shared_ptr<const ForwardProxy> proxy;
  /// What the certificate must name, if that is not `host`.
  std::string certified_name;
};

/// Opens connections to one destination: looks up its name, tries each address, and shakes hands.
class Dialer {
 public:
  /// Dropping an attempt cancels it.
  class Attempt;
  /// An open stream, or why there is none.
  using Done = std::function<void(StreamPtr stream, std::string_view error)>;

  Dialer(Loop& loop, Destination destination);

  /// `done` is called once, and never from within this call.
  [[nodiscard]] std::shared_ptr<Attempt> dial(Done done);
  [[nodiscard]] const Destination& destination() const { return destination_; }

 private:
  void look_up();
  void on_resolved(Resolution resolution);

  Loop& loop_;
  Destination destination_;
  /// The socket connects to these, which are the proxy's if there is one.
  std::string first_host_;
  std::uint16_t first_port_;
  Resolution known_;
  Clock::time_point known_until_;
  std::vector<std::weak_ptr<Attempt>> waiting_;
  bool is_looking_up_ = false;
  Lifetime lifetime_;
};

}  // namespace callgate::net
