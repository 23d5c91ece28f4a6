#include "callgate/admin/listener.h"

#include <fmt/format.h>
#include <unistd.h>

#include "callgate/os/log.h"
#include "callgate/os/process.h"
#include "handler.h"

namespace callgate::admin {

Listener::Listener(Site site, std::shared_ptr<const config::Config> config)
    : context_(std::make_unique<AdminContext>(std::move(site), config)),
      server_(
          context_->loop, shared_,
          [this](net::HttpResponder& responder) { return std::make_unique<Handler>(*context_, responder); }),
      listener_(context_->loop, config->admin.value().endpoint.places,
                [this](os::Descriptor socket, std::string peer) {
                  server_.adopt(std::move(socket), std::move(peer),
                                context_->config->admin.value().endpoint.tls.get());
                }) {
  adopt(std::move(config));
}

Listener::~Listener() = default;

void Listener::adopt(std::shared_ptr<const config::Config> config) {
  context_->config = std::move(config);
  context_->authenticator.adopt(*context_->config, listener_.address().port());
}

std::string Listener::origin() const {
  return context_->config->admin.value().endpoint.origin(listener_.address());
}

std::string Listener::url() const {
  const config::Admin& settings = context_->config->admin.value();
  if (!settings.url.empty()) return settings.url;
  const std::string host = listener_.address().host();
  if (host != "0.0.0.0" && host != "::") return origin();
  return fmt::format("{}://localhost:{}", settings.endpoint.tls ? "https" : "http",
                     listener_.address().port());
}

void Listener::announce() const {
  log::announce(fmt::format("metrics are at {}/metrics", origin()));
  log::announce(fmt::format("the console is at {}/", url()));
  const std::string& token = context_->authenticator.made_token();
  if (token.empty()) return;
  // Other users could read a link among a browser's arguments.
  const std::string& page = context_->config->admin.value().opening_page;
  if (!page.empty()) {
    os::replace_file(
        page, fmt::format(R"(<meta http-equiv="refresh" content="0;url={}/#token={}">)", url(), token));
    os::open_in_browser(page);
    log::announce("if no browser opens, open " + page);
  }
  // A log is kept and passed on, so the token goes to nothing but a terminal.
  if (isatty(STDERR_FILENO) != 0) {
    log::announce(fmt::format("until callgate stops, sign in with {}/#token={}", url(), token));
  } else if (page.empty()) {
    log::warn(
        "nobody can sign in to the console, as there is no admin token and no terminal to show one on; set "
        "CALLGATE_ADMIN_TOKEN");
  }
}

}  // namespace callgate::admin
