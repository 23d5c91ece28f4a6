#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "callgate/base/url.h"
#include "callgate/net/http_parser.h"
#include "callgate/net/tls.h"

namespace callgate::net {

/// What is said to an HTTP proxy, and what its answers mean.
struct ForwardProxy {
  Url url;
  /// Null unless the proxy itself is reached by TLS.
  std::shared_ptr<const TlsContext> tls;

  /// It has no password, so messages may show it.
  [[nodiscard]] std::string name() const { return "the proxy at " + join_host_port(url.host, url.port()); }
  /// Asks for a tunnel.
  [[nodiscard]] std::string connect_request(std::string_view authority) const;
  /// The head of a request for a plain HTTP server, as the proxy must get it.
  [[nodiscard]] std::string readdress(std::string_view head, std::string_view authority) const;

  [[nodiscard]] std::string describe_refusal(int status) const;
  /// Why a plain request has failed, if this answer may be the proxy's own. Otherwise it is empty.
  [[nodiscard]] std::string find_refusal(const HttpHead& head) const;

 private:
  [[nodiscard]] std::string credential_line() const;
};

}  // namespace callgate::net
