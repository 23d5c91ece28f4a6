#include <algorithm>
#include <stdexcept>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/config/readers.h"
#include "callgate/os/process.h"
#include "callgate/os/secrets.h"

namespace callgate::config {
namespace {

/// For a listener that asks for no token. Loopback protects it only while no proxy stands in front.
void refuse_exposure(const Values& values, const Endpoint& listener) {
  const auto refuse = [&values](std::string_view name, const std::string& danger) {
    const char* remedy = values.is_file() ? "add `auth`, or `allow_anonymous: true`"
                                          : "set CALLGATE_TOKEN, or give --allow-anonymous";
    values.attempt(name, [&] { throw std::runtime_error(fmt::format("{}; {}", danger, remedy)); });
  };
  if (const std::string host = listener.address().host(); !is_loopback_host(host))
    refuse("listen", fmt::format("listening on {} would let anyone on the network call the server", host));
  for (const auto* name : {"public-url", "trusted-proxy"}) {
    if (!values.all(name).empty())
      refuse(name, values.label(name) +
                       " says that a proxy stands in front, and whoever reaches it could make calls");
  }
}

void read_request_policy(const Values& values, const Endpoint& listener, Config& config) {
  frontend::RequestPolicySettings& request_policy = config.request_policy;
  request_policy.on_loopback = is_loopback_host(listener.address().host());
  if (!values.toggle("allow-anonymous") && !config.auth.any()) refuse_exposure(values, listener);
  for (const std::string& origin : values.words("allow-origin")) {
    const auto url = Url::parse(origin);
    if (origin != "*" && (!url || url->target != "/"))
      values.refuse("allow-origin", "one such as https://app.example.com", origin);
    request_policy.allowed_origins.push_back(url ? url->origin() : origin);
  }
  for (const std::string& host : values.words("allow-host")) {
    if (const auto url = Url::parse("http://" + host); url && url->target == "/") {
      request_policy.allowed_hosts.push_back(url->host);
    } else {
      values.refuse("allow-host", "a name such as mcp.example.com", host);
    }
  }
  for (const std::string& proxy : values.words("trusted-proxy")) {
    if (const auto network = net::AddressRange::parse(proxy)) {
      request_policy.trusted_proxies.push_back(*network);
    } else {
      values.refuse("trusted-proxy", "an address or a range, such as 10.0.0.0/8", proxy);
    }
  }
  request_policy.connections_per_caller =
      values.number("caller-connections", request_policy.connections_per_caller, 1, 1'000'000);
}

net::HttpLimits read_limits(const Values& values) {
  const net::HttpLimits usual;
  return {.max_head = values.size("max-header", usual.max_head),
          .max_body = values.size("max-body", usual.max_body),
          .max_connections = values.number("max-connections", usual.max_connections, 1, 1'000'000),
          .header_timeout = values.duration("header-timeout", usual.header_timeout),
          .client_timeout = values.duration("client-timeout", usual.client_timeout)};
}

/// Messages quote neither the URL nor the secret.
std::optional<approval::WebhookSettings> read_webhook(const Values& values) {
  constexpr std::string_view kPrefix = "whsec_";
  constexpr std::string_view kSecret = "approval-webhook-secret";
  if (!values.has("approval-webhook")) return std::nullopt;
  const auto url = Url::parse(values.secret("approval-webhook"));
  if (!url || !url->is_http()) {
    values.complain("approval-webhook",
                    values.label("approval-webhook") + " is not an http or https URL; give one");
    return std::nullopt;
  }
  const std::string format = values.choice("approval-webhook-format", {"standard", "slack"});
  approval::WebhookSettings webhook{
      .url = *url, .for_slack = format.empty() ? url->host == "hooks.slack.com" : format == "slack"};
  values.attempt("approval-webhook",
                 [&] { webhook.destination = read_common_egress(values).destination_of(*url); });
  if (values.has(kSecret)) {
    const std::string secret = values.secret(kSecret);
    webhook.key =
        crypto::from_base64(secret.substr(secret.starts_with(kPrefix) ? kPrefix.size() : 0)).value_or("");
    if (webhook.key.empty())
      values.complain(kSecret,
                      values.label(kSecret) +
                          " is not whsec_ and Base64; make one with `echo whsec_$(openssl rand -base64 32)`");
  } else if (!webhook.for_slack) {
    values.warn("approval-webhook", fmt::format("the webhook's messages are not signed; {}",
                                                values.is_file() ? "give it a `secret`"
                                                                 : "set CALLGATE_APPROVAL_WEBHOOK_SECRET"));
  }
  return webhook;
}

log::Level read_log_level(const Values& values) {
  const auto level = values.choice("log-level", {"debug", "info", "warn", "warning", "error"});
  if (level == "debug") return log::Level::debug;
  if (level.starts_with("warn")) return log::Level::warn;
  return level == "error" ? log::Level::error : log::Level::info;
}

}  // namespace

std::optional<identity::SharedToken> token_from_environment(const std::string& variable) {
  const auto given = os::environment(variable);
  const auto file = os::environment(variable + "_FILE");
  if (given && file) throw UsageError(fmt::format("{0} and {0}_FILE are both set; keep one", variable));
  if (!given && !file) return std::nullopt;
  const std::string token(text::trim(given ? *given : os::read_secret(file.value_or(""))));
  // An empty one is most likely a secret that failed to arrive, and must not admit everybody.
  if (token.empty() || !is_header_value(token))
    throw std::runtime_error(variable + " is empty or has several lines; set it to one token, or unset it");
  return identity::SharedToken(token);
}

net::Egress read_common_egress(const Values& values) {
  return {.tls = {values.text("ca-file")}};
}

net::Egress read_egress(const Values& values) {
  net::Egress egress{
      .tls = {values.text("ca-file"), values.text("client-certificate"), values.text("client-key")}};
  if (values.has("client-key") && !values.has("client-certificate"))
    values.complain("client-key", values.label("client-key") + " needs its certificate; give that too");
  if (!values.has("proxy")) return egress;
  const std::string proxy = values.secret_url("proxy");
  egress.proxy = "";
  if (proxy.empty() || text::iequals(proxy, "none")) return egress;
  values.attempt("proxy", [&] {
    net::parse_proxy(proxy, values.label("proxy"));
    egress.proxy = proxy;
  });
  return egress;
}

std::optional<Url> read_base_url(const Values& values, std::string_view name, std::string_view wanted) {
  const std::string written = values.text(name);
  auto url = Url::parse(written);
  if (!url || !url->is_http() || url->has_userinfo || written.find_first_of("?#") != std::string::npos) {
    values.refuse(name, wanted);
    return std::nullopt;
  }
  url->target.erase(url->target.find_last_not_of('/') + 1);
  return url;
}

void read_console(const Values& values, Admin& admin) {
  admin.edits_policy = values.toggle("admin-edit-policy");
  admin.trace_url = values.text("admin-trace-url");
  const bool is_link = admin.trace_url.starts_with("https://") || admin.trace_url.starts_with("http://");
  if (!admin.trace_url.empty() && !(is_link && text::contains(admin.trace_url, "{trace_id}")))
    values.refuse("admin-trace-url", "a trace's page, such as https://jaeger.example.com/trace/{trace_id}");
  if (!values.has("admin-url")) return;
  const auto url =
      read_base_url(values, "admin-url",
                    "the URL by which browsers reach the console, such as https://callgate.example.com");
  if (url) admin.url = url->origin() + url->target;
}

void read_common(const Values& values, Config& config) {
  constexpr std::size_t kUsualMostThreads = 8;
  config.log_level = read_log_level(values);
  if (config.listener) {
    read_request_policy(values, *config.listener, config);
    config.threads = values.number("threads", std::min(os::usable_cores(), kUsualMostThreads), 1, 256);
  }
  config.limits = read_limits(values);
  config.state_dir = state_dir(values);
  config.state = read_state(values);
  config.protected_paths = read_protected_paths(values);
  config.audit = read_audit(values, !config.listener);
  config.notifiers = {
      read_webhook(values), values.text("approval-notify"),
      values.digest("approval-webhook") + values.digest("approval-notify") + values.digest("ca-file")};
  if (config.notifiers.command.empty()) config.notifiers.desktop = os::Desktop::find(!config.listener);
  config.max_buffered = values.size("max-buffered", config.max_buffered);
  config.buffered_per_caller =
      values.size("caller-buffered", std::max<std::size_t>(config.max_buffered / 4, 1));
  config.drain_timeout = values.duration("drain-timeout", config.drain_timeout);
}

}  // namespace callgate::config
