#include <algorithm>
#include <filesystem>
#include <utility>

#include "callgate/base/text.h"
#include "callgate/config/readers.h"
#include "callgate/os/links.h"

namespace callgate::config {
namespace {

gate::Terms read_terms(const Values& common) {
  const gate::Terms usual;
  return {.fail_open = common.choice("state-fail-mode", {"closed", "open"}) == "open",
          .most_pending = common.number("approval-max-pending", usual.most_pending, 1, 10'000),
          .largest_request = common.size("approval-max-size", usual.largest_request)};
}

/// Empty unless the server is on this machine.
policy::FollowLinks links_seen_by(const upstream::Settings& server) {
  if (!server.is_command() && !is_loopback_host(server.target.url.host)) return {};
  // A command takes a relative path from where it runs, or from a folder that it is given.
  std::vector<std::string> folders;
  std::error_code absent;
  if (server.is_command()) {
    const std::filesystem::path own = std::filesystem::current_path(absent) / server.launch.folder;
    folders.push_back(std::filesystem::weakly_canonical(own, absent));
    for (const std::string& word : server.launch.command) {
      const auto folder = std::filesystem::canonical(own / os::expand_home(word), absent);
      if (std::filesystem::is_directory(folder, absent)) folders.push_back(folder);
    }
  }
  return [folders](std::string_view path) { return os::aliases_of(path, folders); };
}

}  // namespace

std::string shown_url(const Url& url) {
  constexpr std::size_t kLongestPlainPath = 12;
  return url.origin() + std::string(url.path().size() <= kLongestPlainPath ? url.path() : "/…");
}

bool looks_like_credential(std::string_view name) {
  constexpr std::array<std::string_view, 7> kWords{"auth",   "key",      "token",     "secret",
                                                   "cookie", "password", "credential"};
  const std::string lowered = text::lower(name);
  return std::ranges::any_of(kWords, [&](auto word) { return text::contains(lowered, word); });
}

bool is_transport_header(std::string_view name) {
  return text::is_among(text::lower(name),
                        {"host", "content-length", "transfer-encoding", "connection", "keep-alive", "upgrade",
                         "te", "trailer", "expect", "content-encoding", "content-type", "accept-encoding",
                         "mcp-session-id", "mcp-method", "mcp-name", "mcp-protocol-version"});
}

void read_target(const Values& values, std::string_view url, upstream::Target& target) {
  auto parsed = Url::parse(url);
  if (!parsed || !parsed->is_http()) {
    values.complain("upstream", values.label("upstream") +
                                    " is not an http or https URL; give one such as https://example.com/mcp");
    return;
  }
  target.url = std::move(*parsed);
  if (target.url.has_userinfo && !target.headers.find("Authorization")) {
    target.headers.add("Authorization", target.url.basic_credential());
    target.stops_challenges = true;
  }
  target.egress = read_egress(values);
  if (values.typed("client-certificate") && target.url.scheme != "https")
    values.complain("client-certificate",
                    values.label("client-certificate") + " needs TLS; give an https URL");
  values.attempt(values.has("client-certificate") ? "client-certificate" : "ca-file",
                 [&] { target.destination = target.egress.destination_of(target.url); });
  target.destination.connect_timeout = values.duration("connect-timeout", target.destination.connect_timeout);
}

oauth::LoginOptions read_login_options(const Values& values) {
  oauth::LoginOptions login_options{.client = {values.text("client-id"), values.secret("client-secret")},
                                    .issuer = values.text("issuer"),
                                    .scope = text::join(values.all("scope"), " "),
                                    .as_machine = values.toggle("client-credentials")};
  if (login_options.as_machine && (!values.has("client-id") || !values.has("client-secret")))
    values.complain("client-credentials",
                    values.label("client-credentials") + " needs the client's id and secret; give both");
  if (values.has("client-secret") && !values.has("client-id"))
    values.complain("client-secret", values.label("client-secret") + " needs the client's id; give that too");
  if (values.has("client-secret") && !values.has("issuer"))
    values.complain("client-secret", fmt::format("{} would go to whichever issuer the server names; give {}, "
                                                 "the URL of the identity provider that made it",
                                                 values.label("client-secret"),
                                                 values.is_file() ? "oauth.issuer" : "--issuer"));
  return login_options;
}

std::optional<oauth::BearerSettings> read_bearer(const Values& values, const Config& config,
                                                 const upstream::Settings& upstream,
                                                 const std::string& route) {
  const Url& url = upstream.target.url;
  const auto& per_caller = upstream.per_caller.headers;
  const bool has_credential = upstream.target.headers.find("Authorization") ||
                              std::ranges::any_of(per_caller, [](const auto& header) {
                                return text::iequals(header.first, "Authorization");
                              });
  if (!url.is_http() || has_credential || upstream.per_caller.url) return std::nullopt;
  return oauth::BearerSettings{url,
                               {config.state_dir, url, route},
                               read_login_options(values),
                               upstream.target.egress,
                               route.empty()
                                   ? "callgate login --upstream " + shown_url(url)
                                   : fmt::format("callgate login {} --server-config {}", route, config.path)};
}

void read_server_settings(const Values& own, const Values& common, const Config& config, Server& server) {
  upstream::Settings& upstream = server.upstream;
  upstream.max_message = own.size("max-message", upstream.max_message);
  upstream.max_sessions = own.number("max-sessions", upstream.max_sessions, 1, 100'000);
  upstream.max_sessions_per_caller =
      common.number("caller-children", upstream.max_sessions_per_caller, 1, 100'000);
  upstream.idle_timeout = own.duration("idle-timeout", upstream.idle_timeout);
  // A challenge would send the client off to get a token that callgate does not pass on.
  upstream.target.stops_challenges |= config.auth.any() || !config.listener;

  gate::Settings& gate = server.gate;
  gate.timeout = own.duration("timeout", gate.timeout);
  gate.max_message = upstream.max_message;
  gate.terms = read_terms(common);
  gate.terms.follow_links = links_seen_by(upstream);
  gate.approval_wait = common.duration("approval-hold", gate.approval_wait, true);
  gate.tells_callers_apart = config.auth.tell_callers_apart();
  gate.sessions_per_caller = common.number("caller-sessions", gate.sessions_per_caller, 1, 100'000);
  gate.idle_timeout = upstream.idle_timeout;

  server.translates = own.toggle("translate");
  server.access.passed_headers = own.words("pass-header");
  for (const std::string& name : server.access.passed_headers) {
    if (!is_header_name(name) || is_transport_header(name) || (config.auth.any() && name == "authorization"))
      own.refuse("pass-header", "the name of a header that callgate does not manage", name);
  }
  server.bearer = read_bearer(own, config, upstream, server.route);
}

}  // namespace callgate::config
