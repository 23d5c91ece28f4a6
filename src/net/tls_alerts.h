#pragma once

#include <string_view>

namespace callgate::net {

/// In TLS 1.3, a server judges the client's certificate after the client has begun to send. A stream that
/// ends with this error was never read.
inline constexpr std::string_view kCertificateRefused =
    "TLS: it wants a client certificate that it trusts (see --client-certificate)";

}  // namespace callgate::net
