#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <stdexcept>
#include <vector>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/config/readers.h"
#include "callgate/os/files.h"
#include "callgate/os/secrets.h"
#include "keys.h"
#include "sections.h"

namespace callgate::config {
namespace {

constexpr std::size_t kMostServers = 1000;
/// What a daemon and the commands beside it must agree on. Where the file is silent, all of them heed the
/// environment.
constexpr std::array<std::string_view, 7> kStateNames{
    "listen", "state-dir", "state-dsn", "state-prefix", "state-timeout", "audit-key-file", "ca-file"};

Values read_top(ConfigReader& reader, const ConfigReader::Wanted& wanted = {}) {
  Values values = reader.read(*reader.root, "the config", kTopKeys, wanted);
  for (const auto name : kStateNames) {
    const std::string variable = variable_for(name);
    const std::string value = os::environment(variable).value_or("");
    if (!values.has(name) && !value.empty())
      values.add(std::string(name),
                 {.values = {name == "state-dsn" ? os::expand_secrets(value, os::Text::url) : value},
                  .label = variable,
                  .typed = false,
                  .written = {value},
                  .is_filled_in = true});
  }
  return values;
}

/// `prefix` begins the flags of its certificate and key, and `section` is the map that has them.
Endpoint read_endpoint(const Values& values, std::string_view name, const std::string& prefix,
                       const std::string& section, ConfigReader& reader) {
  const std::uint16_t usual_port = name == "admin" ? 8081 : 8080;
  const auto passed = passed_listeners(name == "admin");
  std::optional<net::Address> wanted;
  if (passed.empty()) wanted = resolve_local("127.0.0.1", usual_port);
  if (values.has(name)) {
    const HostPort given = read_host_port(values, name);
    values.attempt(name, [&] { wanted = resolve_local(given.host.value_or("127.0.0.1"), given.port); });
  }
  Endpoint endpoint = make_endpoint(wanted, passed);
  if (!values.has(section)) return endpoint;
  const std::string certificate = values.text(prefix + "certificate");
  const std::string key = values.text(prefix + "key");
  if (!values.has(prefix + "certificate") || !values.has(prefix + "key")) {
    values.complain(section,
                    values.label(section) + " needs a `certificate` and a `key`; give both PEM files");
  } else if (!certificate.empty() && !key.empty() &&
             !reader.lacks_secret_at(values.find(prefix + "key")->place) &&
             !reader.lacks_secret_at(values.find(prefix + "certificate")->place)) {
    Files& files = reader.files;
    files.watch(certificate);
    files.watch(key);
    files.hide(key);
    values.attempt(section, [&] { endpoint.tls = std::make_shared<net::TlsIdentity>(certificate, key); });
  }
  return endpoint;
}

void read_public_url(const Values& values, const net::Address& address, Config& config) {
  if (!values.has("public-url")) {
    if (!config.auth.issuers.empty() && (address.host() == "0.0.0.0" || address.host() == "::"))
      values.complain("jwt", "clients must be told which URL their tokens are for; add `public_url`");
    return;
  }
  const auto url = read_base_url(
      values, "public-url", "the URL by which clients reach the listener, such as https://mcp.example.com");
  if (!url) return;
  frontend::RequestPolicySettings& request_policy = config.request_policy;
  request_policy.public_path = url->target;
  config.public_url = url->origin() + request_policy.public_path;
  if (request_policy.on_loopback || !request_policy.allowed_hosts.empty())
    request_policy.allowed_hosts.push_back(url->host);
}

void read_admin(const Values& values, ConfigReader& reader, Config& config) {
  if (!values.has("admin.")) return;

  Admin& admin = config.admin.emplace(Admin{read_endpoint(values, "admin", "admin-", "admin.tls.", reader)});
  read_admin_access(values, reader, admin);
  read_console(values, admin);
  const auto is_shared = [&shared = config.auth.token](const identity::SharedToken& token) {
    return shared && shared->digest() == token.digest();
  };
  if ((admin.token && is_shared(*admin.token)) ||
      std::ranges::any_of(admin.users, is_shared, &Admin::User::token))
    values.complain("admin.",
                    "agents have the admin token too, and could approve their own calls; use two tokens");
}

std::span<const document::Entry> server_entries(const Values& values) {
  const document::Node* servers = values.node("servers");
  if (servers != nullptr && servers->items.empty() && !servers->is(document::Node::Kind::scalar) &&
      servers->entries.size() <= kMostServers)
    return servers->entries;
  values.complain("servers", fmt::format("`servers` must map up to {} names to their settings; write it as "
                                         "servers: {{NAME: {{url: …, policy: …}}}}",
                                         kMostServers));
  return {};
}

std::map<std::string, std::string> fixed_settings(const Values& values, const Config& config) {
  const auto place = [](const Endpoint& endpoint) {
    std::string all;
    for (const net::ListenPlace& each : endpoint.places)
      all += join_host_port(each.address.host(), each.address.port()) + " ";
    return all;
  };
  const net::HttpLimits& limits = config.limits;
  return {
      {"listen", config.listener ? place(*config.listener) : ""},
      {"admin.listen", config.admin ? place(config.admin->endpoint) : ""},
      {"tls", values.has("tls.") ? "on" : "off"},
      {"admin.tls", values.has("admin.tls.") ? "on" : "off"},
      {"threads", std::to_string(config.threads)},
      {"state", values.digest("state-d") + values.digest("state-prefix") + values.digest("state-timeout")},
      // The key counts, and not its file, which systemd hands over under another name at a reload.
      {"audit", values.digest("audit-also") + values.digest("audit-arguments") +
                    values.digest("audit-results") + values.digest("audit-keep-days") +
                    values.digest("audit-rotate") + values.digest("audit-sync") +
                    crypto::sha256(config.audit.key)},
      {"limits",
       fmt::format("{} {} {} {} {} {}", limits.max_head, limits.max_body, limits.max_connections,
                   limits.header_timeout.count(), limits.client_timeout.count(), config.max_buffered)}};
}

bool is_policy(const document::Node& root) {
  const auto has = [&root](std::string_view key) {
    return std::ranges::count(root.entries, key, &document::Entry::key) > 0;
  };
  return !has("servers") && (has("default") || has("tools") || has("hide") || has("all_tools"));
}

void read_config(ConfigReader& reader, Config& config, std::vector<document::Diagnostic>& of_policies) {
  const Values values = read_top(reader);
  reader.files.watch(values.text("ca-file"));
  const Endpoint& listener = config.listener.emplace(read_endpoint(values, "listen", "", "tls.", reader));
  config.auth = read_auth_config(values, reader);
  read_common(values, config);
  read_public_url(values, listener.address(), config);
  read_admin(values, reader, config);
  std::set<std::string> names;
  for (const document::Entry& entry : server_entries(values)) {
    if (!names.insert(text::lower(entry.key)).second)
      reader.report.mistake(entry.place, "two servers' names differ only in case; rename one");
    config.servers.push_back(read_server(entry, values, config, reader, of_policies));
  }
  config.groups = read_groups(values, config, reader);
  read_account_keys(values, config);
  config.fixed = fixed_settings(values, config);
  // A config may have tokens written in it.
  reader.files.hide(reader.report.file());
  reader.files.protect(config.protected_paths);
  protect_unconfined_commands(config);
  const auto redacts = [](const Server& server) { return server.policy && server.policy->redacts; };
  const bool has_masks = std::ranges::any_of(config.servers, redacts);
  for (Server& server : config.servers) server.gate.terms.masks_elsewhere = has_masks;
}

/// What was typed wins, and the file wins over the environment.
void copy_settings(const Values& from, std::span<const std::string_view> names, Values& to) {
  for (const auto name : names) {
    const Given* given = from.find(name);
    if (given != nullptr && !to.typed(name)) to.add(std::string(name), *given);
  }
}

void copy_server_settings(ConfigReader& reader, const document::Entry& entry, Values& to) {
  constexpr std::array<std::string_view, 10> kNames{
      "upstream",   "ca-file",   "proxy",         "client-certificate",
      "client-key", "client-id", "client-secret", "client-credentials",
      "issuer",     "scope"};
  Values own = reader.read(
      *entry.value, "the server " + text::quote(entry.key), kServerKeys, [&kNames](std::string_view flag) {
        return text::is_among(flag, kNames) || flag == "per-caller" || flag == "exchange";
      });
  if (own.toggle("per-caller") || (own.has("exchange") && own.node("exchange")->text != "false"))
    throw std::runtime_error(
        fmt::format("each caller has its own account at {}, so callgate does not sign in there; see "
                    "`callgate connections`",
                    entry.key));
  const auto url = own.has("upstream") ? reader.read_template(*own.node("upstream"), "url") : std::nullopt;
  if (url && !url->is_per_caller()) {
    own.add("upstream", {{url->sample()}, "url"});
    copy_settings(own, kNames, to);
  } else if (reader.report.mistakes() == 0) {
    throw std::runtime_error(fmt::format(
        "{} has no one URL to sign in to; give it credentials under `env` or `headers`", entry.key));
  }
}

}  // namespace

Loaded load(const std::string& path, Files& files) {
  ConfigReader reader(path, files);
  auto config =
      std::make_shared<Config>(Config{.path = os::absolute_path(path), .folder = files.config_folder});
  std::vector<document::Diagnostic> of_policies;
  if (reader.root && is_policy(*reader.root)) {
    reader.report.mistake(
        reader.root->place,
        "this is a policy, where a config with `servers` is wanted; give a policy with -c, as in "
        "`callgate validate -c FILE`");
  } else if (reader.root) {
    read_config(reader, *config, of_policies);
  }
  auto all = reader.report.diagnostics();
  std::erase_if(all,
                [&reader](const document::Diagnostic& each) { return reader.lacks_secret_at(each.place); });
  all.insert(all.end(), of_policies.begin(), of_policies.end());
  Loaded loaded{config};
  // Servers may share a policy, and each reads the settings that they have in common.
  for (const document::Diagnostic& diagnostic : all) {
    if (std::ranges::find(loaded.diagnostics, diagnostic) == loaded.diagnostics.end())
      loaded.diagnostics.push_back(diagnostic);
    if (diagnostic.severity == document::Severity::mistake) loaded.config.reset();
  }
  return loaded;
}

std::vector<std::string> borrow_settings(const std::string& path, std::string_view server, Values& values) {
  Files files;
  ConfigReader reader(path, files);
  std::vector<std::string> names;
  if (reader.root) {
    const Values top = read_top(
        reader, [](std::string_view flag) { return flag == "servers" || text::is_among(flag, kStateNames); });
    for (const document::Entry& entry :
         top.has("servers") ? top.node("servers")->entries : std::vector<document::Entry>()) {
      if (names.emplace_back(entry.key) == server) copy_server_settings(reader, entry, values);
    }
    copy_settings(top, kStateNames, values);
  }
  show_or_throw(reader.report.diagnostics(), "the config");
  if (!server.empty() && !text::is_among(server, names))
    throw std::runtime_error(fmt::format("{} has no server {}; check the name", path, text::quote(server)));
  return names;
}

}  // namespace callgate::config
