#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/approval/webhook.h"
#include "callgate/config/files.h"
#include "callgate/config/state.h"
#include "callgate/frontend/site.h"
#include "callgate/net/http_server.h"
#include "callgate/net/listener.h"
#include "callgate/os/desktop.h"
#include "callgate/os/log.h"
#include "callgate/router/group.h"
#include "callgate/upstream/server.h"

namespace callgate::config {

struct Endpoint {
  /// If any is beyond loopback, the first is.
  std::vector<net::ListenPlace> places;
  /// Null for plain HTTP.
  std::shared_ptr<const net::TlsIdentity> tls;

  [[nodiscard]] const net::Address& address() const { return places.front().address; }
  /// `bound` has the port that was picked.
  [[nodiscard]] std::string origin(const net::Address& bound) const {
    return (tls ? "https://" : "http://") + join_host_port(bound.host(), bound.port());
  }
};

struct Admin {
  struct User {
    std::string name;
    identity::SharedToken token;
    std::vector<std::string> roles;
  };

  /// The identity provider through which people sign in.
  struct Oidc {
    identity::Issuer issuer;
    std::string scope;
    /// For each role, the values of the claim that give it.
    std::map<std::string, std::vector<std::string>> roles;
  };

  Endpoint endpoint;
  /// May do everything.
  std::optional<identity::SharedToken> token;
  std::vector<User> users;
  std::optional<Oidc> oidc;
  /// The URL by which browsers reach it, without a final slash. Empty if that is where it listens.
  std::string url;
  /// The page of a trace, with `{trace_id}` in it, or empty.
  std::string trace_url;
  /// The console may save policy files.
  bool edits_policy = false;
  /// Unless empty, a private file by which the user's browser is sent to sign in.
  std::string opening_page;
};

struct Server {
  /// What follows `/mcp/`. Empty in the single-server form.
  std::string route;
  PolicyPtr policy;
  gate::Settings gate;
  frontend::Access access;
  /// Where the config names its roles.
  document::Place roles_place;
  /// A client without sessions is translated for, and not left to fall back by itself.
  bool translates = false;
  upstream::Settings upstream;
  /// How to find its sign-in, if it may have one.
  std::optional<oauth::BearerSettings> bearer;
  /// It replaces `bearer` where each caller acts as itself.
  std::optional<accounts::Settings> accounts;
  /// Equal for two that are reached in the same way, so that a reload can leave children and connections be.
  std::string signature;

  [[nodiscard]] bool connects_accounts() const { return accounts && !accounts->exchange; }
};

/// Who is told of requests for approval.
struct NotifierSettings {
  std::optional<approval::WebhookSettings> webhook;
  std::string command;
  std::string signature;
  /// Nothing, unless there is a desktop and no command.
  std::optional<os::Desktop> desktop;
};

/// All that a running proxy is told, by flags or by a file.
struct Config {
  /// The file's absolute path, if it came from one.
  std::string path;
  /// The folder from which shared budgets are named.
  std::string folder;
  /// Without one, the client is on stdio.
  std::optional<Endpoint> listener;
  /// False for a process that only serves the console.
  bool has_clients = true;
  bool for_old_clients = false;
  /// Empty if it is the listener's own.
  std::string public_url;
  frontend::RequestPolicySettings request_policy;
  identity::AuthConfig auth;
  net::HttpLimits limits;
  std::optional<Admin> admin;
  std::vector<Server> servers;
  /// The first is that of all servers. The single-server form has none.
  std::vector<router::GroupSettings> groups;

  std::string state_dir;
  os::ProtectedPaths protected_paths;
  State state;
  /// What callers' tokens are encrypted with. Without any, a key in the state folder is used.
  std::vector<std::string> state_keys;
  audit::Settings audit;
  NotifierSettings notifiers;
  std::size_t threads = 1;
  std::size_t max_buffered = 512 * kMiB;
  std::size_t buffered_per_caller = max_buffered / 4;
  Duration drain_timeout = std::chrono::seconds(8);
  log::Level log_level = log::Level::info;
  /// What only a restart can change: a digest for each such key.
  std::map<std::string, std::string> fixed;

  [[nodiscard]] bool is_single() const { return servers.size() == 1 && servers.front().route.empty(); }
};

struct Loaded {
  /// Null if there are mistakes.
  std::shared_ptr<const Config> config;
  std::vector<document::Diagnostic> diagnostics;
};

/// The config of `serve`, with its policies. Throws std::runtime_error if the file itself cannot be read.
Loaded load(const std::string& path, Files& files);

/// From that file, what commands need to find its store and log, and with `server` also how to sign in to
/// that one. It needs none of the file's other secrets. Returns all its servers' names. Throws
/// std::runtime_error.
std::vector<std::string> borrow_settings(const std::string& path, std::string_view server, Values& values);

}  // namespace callgate::config
