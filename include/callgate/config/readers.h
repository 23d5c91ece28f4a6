#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/config/config.h"
#include "callgate/net/egress.h"

/// Readers of the settings that flags and config files have in common.
namespace callgate::config {

/// A header that frames or describes the message, which neither settings nor clients may choose.
bool is_transport_header(std::string_view name);
/// Whether a header, flag or variable of this name is likely to hold a credential.
bool looks_like_credential(std::string_view name);

/// A URL as messages show it. A long path is left out, as it may hold a key.
std::string shown_url(const Url& url);

struct HostPort {
  /// Absent if only a port was written.
  std::optional<std::string> host;
  std::uint16_t port = 0;
};
HostPort read_host_port(const Values& values, std::string_view name);
/// Throws std::runtime_error.
net::Address resolve_local(std::string host, std::uint16_t port);
/// The sockets that systemd listens on for callgate: the one named `admin`, or the others. Throws
/// std::runtime_error.
std::vector<net::ListenPlace> passed_listeners(bool for_admin);
/// It listens at `places`, and at `wanted` unless it is among them. There must be one or the other.
Endpoint make_endpoint(const std::optional<net::Address>& wanted, std::vector<net::ListenPlace> places);
/// From `variable`, or from the file that `variable`_FILE names. Throws std::runtime_error.
std::optional<identity::SharedToken> token_from_environment(const std::string& variable);

/// How to reach identity providers, webhooks and Redis.
net::Egress read_common_egress(const Values& values);
/// How to reach one server, with its own proxy and client certificate.
net::Egress read_egress(const Values& values);
/// A URL that paths are added to, so its own has no final slash. Nothing after a mistake.
std::optional<Url> read_base_url(const Values& values, std::string_view name, std::string_view wanted);

/// What the console needs beyond its address and its users.
void read_console(const Values& values, Admin& admin);

/// Reads all that concerns the whole process, given the listener and the ways to authenticate.
void read_common(const Values& values, Config& config);

/// Its relative paths are from `folder`, or from the present one if that is empty.
os::Sandbox read_sandbox(const Values& values, const std::string& folder);
/// It leaves out the files that a load reads, which Files::protect() adds.
os::ProtectedPaths read_protected_paths(const Values& values);

/// What runs unconfined could do all that a sandbox forbids, so the files that it names become read-only.
void protect_unconfined_commands(Config& config);

/// Sets the URL and how to connect to it, given the headers.
void read_target(const Values& values, std::string_view url, upstream::Target& target);
oauth::LoginOptions read_login_options(const Values& values);

/// Nothing, if the server cannot have a sign-in. `route` is its name under `serve`.
std::optional<oauth::BearerSettings> read_bearer(const Values& values, const Config& config,
                                                 const upstream::Settings& upstream,
                                                 const std::string& route);
/// Reads the rest of a server, given its name and how it is reached. `own` may be `common` itself.
void read_server_settings(const Values& own, const Values& common, const Config& config, Server& server);

}  // namespace callgate::config
