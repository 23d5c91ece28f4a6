#pragma once

#include <array>

#include "config_reader.h"

/// Every key of the config of `serve`.
namespace callgate::config {

inline constexpr std::array kTopKeys{
    Key{"listen", "listen"},
    Key{"public_url", "public-url"},
    Key{"tls.certificate", "certificate", Key::Kind::path},
    Key{"tls.key", "key", Key::Kind::path},
    Key{"threads", "threads"},
    Key{"log_level", "log-level"},
    Key{"ca_file", "ca-file", Key::Kind::path},
    Key{"allow_anonymous", "allow-anonymous"},
    Key{"allow_origins", "allow-origin", Key::Kind::list},
    Key{"allow_hosts", "allow-host", Key::Kind::list},
    Key{"trusted_proxies", "trusted-proxy", Key::Kind::list},
    Key{"drain_timeout", "drain-timeout"},
    Key{"state.dir", "state-dir", Key::Kind::path},
    Key{"state.dsn", "state-dsn", Key::Kind::url},
    Key{"state.prefix", "state-prefix"},
    Key{"state.key", "state-key", Key::Kind::list},
    Key{"state.fail_mode", "state-fail-mode"},
    Key{"state.timeout", "state-timeout"},
    Key{"audit.arguments", "audit-arguments", Key::Kind::list},
    Key{"audit.results", "audit-results"},
    Key{"audit.also", "audit-also"},
    Key{"audit.key_file", "audit-key-file", Key::Kind::path},
    Key{"audit.sync", "audit-sync"},
    Key{"audit.rotate", "audit-rotate"},
    Key{"audit.keep_days", "audit-keep-days"},
    Key{"admin.listen", "admin"},
    Key{"admin.url", "admin-url"},
    Key{"admin.trace_url", "admin-trace-url"},
    Key{"admin.edit_policy", "admin-edit-policy"},
    Key{"admin.token", "admin-token"},
    Key{"admin.users", "admin-users", Key::Kind::node},
    Key{"admin.oidc", "admin-oidc", Key::Kind::node},
    Key{"admin.tls.certificate", "admin-certificate", Key::Kind::path},
    Key{"admin.tls.key", "admin-key", Key::Kind::path},
    Key{"approvals.hold", "approval-hold"},
    Key{"approvals.notify", "approval-notify", Key::Kind::verbatim},
    Key{"approvals.max_pending", "approval-max-pending"},
    Key{"approvals.max_size", "approval-max-size"},
    Key{"approvals.webhook.url", "approval-webhook"},
    Key{"approvals.webhook.secret", "approval-webhook-secret"},
    Key{"approvals.webhook.format", "approval-webhook-format"},
    Key{"auth.token", "token"},
    Key{"auth.grants", "grants"},
    Key{"auth.jwt", "jwt", Key::Kind::node},
    Key{"limits.max_connections", "max-connections"},
    Key{"limits.max_header", "max-header"},
    Key{"limits.max_body", "max-body"},
    Key{"limits.max_buffered", "max-buffered"},
    Key{"limits.header_timeout", "header-timeout"},
    Key{"limits.client_timeout", "client-timeout"},
    Key{"limits.per_caller.connections", "caller-connections"},
    Key{"limits.per_caller.sessions", "caller-sessions"},
    Key{"limits.per_caller.children", "caller-children"},
    Key{"limits.per_caller.buffered", "caller-buffered"},
    Key{"servers", "servers", Key::Kind::node},
    Key{"groups", "groups", Key::Kind::node},
};

inline constexpr std::array kGroupKeys{
    Key{"servers", "servers", Key::Kind::list},
    Key{"search", "search"},
};

inline constexpr std::array kServerKeys{
    Key{"url", "upstream", Key::Kind::node},
    Key{"command", "command", Key::Kind::node},
    Key{"env", "env", Key::Kind::node},
    Key{"sandbox", "sandbox", Key::Kind::node},
    Key{"headers", "header", Key::Kind::node},
    Key{"pass_headers", "pass-header", Key::Kind::list},
    Key{"roles", "roles", Key::Kind::list},
    Key{"policy", "policy", Key::Kind::path},
    Key{"shadow", "shadow"},
    Key{"transport", "transport"},
    Key{"translate", "translate"},
    Key{"ca_file", "ca-file", Key::Kind::path},
    Key{"client_certificate", "client-certificate", Key::Kind::path},
    Key{"client_key", "client-key", Key::Kind::path},
    Key{"proxy", "proxy", Key::Kind::url},
    Key{"connect_timeout", "connect-timeout"},
    Key{"timeout", "timeout"},
    Key{"max_message", "max-message"},
    Key{"max_sessions", "max-sessions"},
    Key{"idle_timeout", "idle-timeout"},
    Key{"max_requests", "max-requests"},
    Key{"oauth.client_id", "client-id"},
    Key{"oauth.client_secret", "client-secret"},
    Key{"oauth.client_credentials", "client-credentials"},
    Key{"oauth.per_caller", "per-caller"},
    Key{"oauth.exchange", "exchange", Key::Kind::node},
    Key{"oauth.issuer", "issuer"},
    Key{"oauth.scopes", "scope", Key::Kind::list},
};

inline constexpr std::array kSandboxKeys{
    Key{"read", "sandbox-read", Key::Kind::list},
    Key{"write", "sandbox-write", Key::Kind::list},
    Key{"network", "sandbox-network"},
};

inline constexpr std::array kIssuerKeys{
    Key{"issuer", "issuer"},
    Key{"audience", "audience", Key::Kind::list},
    Key{"jwks_url", "jwks-url"},
    Key{"algorithms", "algorithms", Key::Kind::list},
    Key{"scopes", "scopes", Key::Kind::list},
    Key{"name_claim", "name-claim"},
    Key{"roles_claim", "roles-claim"},
    Key{"prefix", "prefix"},
    Key{"client_id", "client-id"},
    Key{"client_secret", "client-secret"},
};

inline constexpr std::array kExchangeKeys{
    Key{"audience", "audience"},
    Key{"resource", "resource"},
};

inline constexpr std::array kOidcKeys{
    Key{"issuer", "issuer"},
    Key{"client_id", "client-id"},
    Key{"client_secret", "client-secret"},
    Key{"scopes", "scopes", Key::Kind::list},
    Key{"name_claim", "name-claim"},
    Key{"roles_claim", "roles-claim"},
    Key{"roles", "roles", Key::Kind::node},
};

inline constexpr std::array kUserKeys{
    Key{"name", "name"},
    Key{"token", "token"},
    Key{"roles", "roles", Key::Kind::list},
};

}  // namespace callgate::config
