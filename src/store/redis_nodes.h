#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "callgate/net/dialer.h"

namespace callgate::store::redis {

/// The places at which Redis may be found, the likeliest first.
class Nodes {
 public:
  static constexpr std::size_t kMost = 1000;

  /// There is at least one seed.
  Nodes(std::vector<net::Destination> seeds, Duration timeout);

  [[nodiscard]] const net::Destination& current() const { return all_.front(); }
  [[nodiscard]] std::string current_name() const { return join_host_port(current().host, current().port); }
  [[nodiscard]] bool is_at(std::string_view host, std::uint16_t port) const {
    return current().host == host && current().port == port;
  }
  /// Goes on to the next. False once each has had its turn since the last success.
  bool pass_over();
  void note_success() { failures_ = 0; }

  /// Makes it the only one.
  void replace(std::string host, std::uint16_t port);
  /// Takes a cluster's MOVED error.
  void follow(std::string_view moved);
  /// Takes the answer to CLUSTER NODES, so that the loss of every seed can be outlived.
  void learn(std::string_view table);

 private:
  /// `place` is HOST:PORT, where an IPv6 address has no brackets. Returns its position.
  std::size_t add(std::string_view place);

  std::vector<net::Destination> seeds_;
  std::deque<net::Destination> all_;
  std::size_t failures_ = 0;
};

}  // namespace callgate::store::redis
