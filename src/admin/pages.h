#pragma once

#include <string_view>

#include "callgate/admin/site.h"
#include "callgate/net/http_server.h"

/// What the admin listener serves beside its API.
namespace callgate::admin {

/// For every answer. Agents choose much of what the console shows, so nothing but its own files may run or
/// load.
inline constexpr std::string_view kSecurityFields =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types callgate\r\n"
    "X-Content-Type-Options: nosniff\r\nX-Frame-Options: DENY\r\nReferrer-Policy: same-origin\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\nCross-Origin-Resource-Policy: same-origin\r\n";

/// False if the path is not one of the console's files, which hold no data and so need no sign-in.
bool serve_asset(const net::HttpHead& head, net::HttpResponder& responder);

void serve_metrics(const Site& site, const store::Outcome& poll, net::HttpResponder& responder);

}  // namespace callgate::admin
