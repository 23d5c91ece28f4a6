#include "callgate/base/url.h"

#include <arpa/inet.h>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/url.hpp>
#include <fmt/format.h>

#include <array>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"

namespace callgate {
namespace {

std::string bracketed(std::string_view host) {
  return text::contains(host, ":") ? fmt::format("[{}]", host) : std::string(host);
}

}  // namespace

std::optional<Url> Url::parse(std::string_view text) {
  const auto parsed = boost::urls::parse_uri(text);
  if (!parsed || parsed->encoded_host().empty() || parsed->host_type() == boost::urls::host_type::ipvfuture) {
    return std::nullopt;
  }
  // Boost 1.81 takes what follows a port's digits for the path, as in http://a:80b.
  if (!parsed->encoded_path().empty() && !parsed->is_path_absolute()) return std::nullopt;
  Url url{.scheme = text::lower(parsed->scheme()),
          .host = text::lower(std::string(parsed->encoded_host_address())),
          .target = parsed->encoded_path().empty() ? "/" : std::string(parsed->encoded_path()),
          .has_userinfo = parsed->has_userinfo(),
          .user = parsed->user(),
          .password = parsed->password()};
  if (parsed->has_query()) url.target += "?" + std::string(parsed->encoded_query());
  if (!parsed->port().empty()) {
    const auto port = text::parse_unsigned(parsed->port());
    if (!port || *port > UINT16_MAX) return std::nullopt;
    url.written_port = static_cast<std::uint16_t>(*port);
  }
  return url;
}

std::optional<Url> Url::resolve(std::string_view reference) const {
  const std::string base = origin() + target;
  const auto from = boost::urls::parse_uri(base);
  const auto relative = boost::urls::parse_uri_reference(reference);
  boost::urls::url resolved;
  if (!from || !relative || !boost::urls::resolve(*from, *relative, resolved)) return std::nullopt;
  return parse(resolved.buffer());
}

std::string Url::authority() const {
  const bool usual_port = !written_port || (is_http() && *written_port == (scheme == "https" ? 443 : 80));
  return usual_port ? bracketed(host) : join_host_port(host, port());
}

std::string Url::basic_credential() const {
  return "Basic " + crypto::to_base64(user + ":" + password);
}

bool is_loopback_host(std::string_view host) {
  if (host == "127.0.0.1" || text::iequals(host, "localhost")) return true;
  const auto address = canonical_address(host);
  return address && (address->starts_with("127.") || *address == "::1");
}

std::string join_host_port(std::string_view host, std::uint16_t port) {
  return fmt::format("{}:{}", bracketed(host), port);
}

std::string_view host_name(std::string_view host) {
  const bool bracketed = host.starts_with('[');
  const auto end = std::min(host.find(bracketed ? ']' : ':'), host.size());
  const auto port = host.substr(std::min(bracketed ? end + 1 : end, host.size()));
  if (!port.empty() && (port.front() != ':' || !text::parse_unsigned(port.substr(1)))) return {};
  return bracketed ? host.substr(1, end - 1) : host.substr(0, end);
}

std::optional<std::string> canonical_address(std::string_view host) {
  const int family = text::contains(host, ":") ? AF_INET6 : AF_INET;
  in6_addr address{};
  std::array<char, INET6_ADDRSTRLEN> spelled{};
  if (inet_pton(family, std::string(host).c_str(), &address) != 1) return std::nullopt;
  return inet_ntop(family, &address, spelled.data(), spelled.size());
}

std::string percent_encode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string encode_form(const Form& form) {
  std::string encoded;
  for (const auto& [name, value] : form) {
    if (!value.empty())
      encoded +=
          fmt::format("{}{}={}", encoded.empty() ? "" : "&", percent_encode(name), percent_encode(value));
  }
  return encoded;
}

std::optional<Form> parse_form(std::string_view encoded) {
  boost::urls::encoding_opts options;
  options.space_as_plus = true;
  Form form;
  for (const auto field : text::split(encoded, '&')) {
    if (field.empty()) continue;
    const auto equals = std::min(field.find('='), field.size());
    const auto name = boost::urls::make_pct_string_view(field.substr(0, equals));
    const auto value = boost::urls::make_pct_string_view(field.substr(std::min(equals + 1, field.size())));
    if (!name || !value || !form.emplace(name->decode(options), value->decode(options)).second)
      return std::nullopt;
  }
  return form;
}

}  // namespace callgate
