#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "callgate/net/address.h"
#include "callgate/net/loop.h"

namespace callgate::net {

struct ListenPlace {
  Address address;
  /// A socket that listens there already, and stays its owner's; or -1.
  int socket = -1;

  /// Throws std::runtime_error unless it listens for TCP.
  static ListenPlace of_socket(int socket);
};

/// Accepts connections until it is destroyed.
class Listener {
 public:
  using Accept = std::function<void(os::Descriptor socket, std::string peer)>;

  /// Throws std::runtime_error if it cannot listen there.
  Listener(Loop& loop, const std::vector<ListenPlace>& places, const Accept& accept);
  /// Listens on a Unix socket that only its owner may connect to. It replaces one that nobody listens on.
  Listener(Loop& loop, const std::string& path, const Accept& accept);

  /// The first place's address, with the port that was picked if 0 was asked for.
  [[nodiscard]] const Address& address() const { return address_; }

 private:
  Address address_;
  std::vector<std::shared_ptr<void>> acceptors_;
};

/// Connects to a Unix socket, and returns all that comes until it is closed. Throws std::runtime_error.
std::string ask_locally(const std::string& path, Duration timeout);

}  // namespace callgate::net
