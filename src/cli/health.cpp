#include "callgate/oauth/web.h"
#include "commands.h"
#include "options.h"

namespace callgate::cli {
namespace {

Url read_health_url(const Arguments& arguments) {
  const config::HostPort listen =
      arguments.has("listen") ? config::read_host_port(arguments, "listen") : config::HostPort{.port = 8080};
  std::string host = listen.host.value_or("");
  if (host.empty() || host == "0.0.0.0" || host == "[::]") host = "127.0.0.1";
  const auto port = arguments.number("port", listen.port, 1, UINT16_MAX);
  const auto url = Url::parse(arguments.text("health-url", fmt::format("http://{}:{}/readyz", host, port)));
  if (!url || !url->is_http())
    throw UsageError("that is no address to ask; give --health-url, such as http://127.0.0.1:8080/readyz");
  return *url;
}

int health(const Arguments& arguments) {
  const Url url = read_health_url(arguments);
  const int status = oauth::Web({.tls = {arguments.text("ca-file")}, .proxy = ""}).get(url).status;
  if (status != 200)
    throw std::runtime_error(
        fmt::format("{}{} answered {}; see callgate's log", url.origin(), url.path(), status));
  fmt::print("ready\n");
  return kSuccess;
}

}  // namespace

Command health_command() {
  const FlagGroup options{"Options",
                          {{"listen", "HOST:PORT", "Where it listens [127.0.0.1:8080]"},
                           {"port", "PORT", "In place of that port"},
                           {"health-url", "URL", "In place of both, as for TLS"},
                           kCaFileFlag}};
  return {
      "health", "Succeeds if a running callgate is ready; for a container's health check", {options}, health};
}

}  // namespace callgate::cli
