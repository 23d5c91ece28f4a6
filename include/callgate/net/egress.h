#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "callgate/base/url.h"
#include "callgate/net/dialer.h"

namespace callgate::net {

/// How requests leave for a URL: whom they trust, what they present, and through which proxy they go.
struct Egress {
  TlsFiles tls;
  /// A proxy's URL, or empty for no proxy. Without it, the environment decides.
  std::optional<std::string> proxy;

  /// It reads the files. Throws std::runtime_error, whose message holds no password.
  [[nodiscard]] Destination destination_of(const Url& url) const;
};

/// Reads it as curl does: the scheme is http unless it is given, and the port 1080. `label` is for the
/// message of the std::runtime_error.
Url parse_proxy(std::string_view written, std::string_view label);

/// Whether a list such as that of NO_PROXY has this URL's host.
bool is_exempt(const Url& url, std::string_view list);

}  // namespace callgate::net
