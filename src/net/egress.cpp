#include "callgate/net/egress.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "callgate/base/text.h"
#include "callgate/net/address_range.h"
#include "callgate/os/files.h"

namespace callgate::net {
namespace {

/// The one in lower case comes first.
std::string read_either_case(const std::string& upper) {
  const std::string value = os::environment(text::lower(upper)).value_or("");
  return std::string(text::trim(value.empty() ? os::environment(upper).value_or("") : value));
}

std::optional<Url> proxy_from_environment(const Url& url) {
  const std::string variable = url.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string written = read_either_case(variable);
  if (written.empty() || is_loopback_host(url.host) || is_exempt(url, read_either_case("NO_PROXY")))
    return std::nullopt;
  return parse_proxy(written, variable);
}

std::string_view without_final_dot(std::string_view name) {
  return name.substr(0, name.size() - (name.ends_with('.') ? 1 : 0));
}

bool names_host(std::string_view entry, const Url& url) {
  if (entry == "*") return true;
  if (const auto range = AddressRange::parse(entry)) return range->contains(url.host);
  entry.remove_prefix(std::min(entry.size(), entry.find_first_not_of("*.")));
  const auto named = Url::parse("http://" + std::string(entry));
  if (!named || named->written_port.value_or(url.port()) != url.port()) return false;
  if (const auto address = canonical_address(url.host)) return address == canonical_address(named->host);
  return fmt::format(".{}", without_final_dot(url.host))
      .ends_with(fmt::format(".{}", without_final_dot(named->host)));
}

}  // namespace

Url parse_proxy(std::string_view written, std::string_view label) {
  constexpr std::uint16_t kUsualPort = 1080;
  auto url = Url::parse(fmt::format("{}{}", text::contains(written, "://") ? "" : "http://", written));
  if (!url || !url->is_http() || url->target != "/" || text::contains(written, "#"))
    throw std::runtime_error(
        fmt::format("{} is not of the form http[s]://[USER:PASSWORD@]HOST:PORT; name an HTTP proxy, and "
                    "write special characters in its password as %40 and the like",
                    label));
  if (!url->written_port && url->scheme == "http") url->written_port = kUsualPort;
  return *url;
}

bool is_exempt(const Url& url, std::string_view list) {
  std::string entries(list);
  std::ranges::replace_if(entries, text::is_space, ',');
  return std::ranges::any_of(text::split(entries, ','),
                             [&url](std::string_view entry) { return names_host(entry, url); });
}

Destination Egress::destination_of(const Url& url) const {
  Destination destination{url.host, url.port()};
  if (url.scheme == "https") destination.tls = std::make_shared<TlsContext>(tls);
  auto through = proxy ? std::nullopt : proxy_from_environment(url);
  if (proxy && !proxy->empty()) through = parse_proxy(*proxy, "the proxy");
  // The client certificate is for the server alone.
  if (through)
    destination.proxy = std::make_shared<ForwardProxy>(
        *through,
        through->scheme == "https" ? std::make_shared<TlsContext>(TlsFiles{tls.authorities}) : nullptr);
  return destination;
}

}  // namespace callgate::net
