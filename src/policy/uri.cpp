#include <fmt/format.h>

#include <charconv>
#include <cstddef>
#include <optional>

#include "callgate/base/unicode.h"
#include "callgate/policy/guards.h"

namespace callgate::policy {
namespace {

std::optional<char> escaped_at(std::string_view uri, std::size_t at) {
  unsigned value = 0;
  if (uri[at] != '%' || at + 2 >= uri.size()) return std::nullopt;
  const char* end = &uri[at] + 3;
  return std::from_chars(&uri[at + 1], end, value, 16).ptr == end ? std::optional(static_cast<char>(value))
                                                                  : std::nullopt;
}

bool is_suspect(std::string_view decoded) {
  const auto is_control = [](char c) {
    return static_cast<unsigned char>(c) < ' ' || c == '\x7f' || c == '\\';
  };
  if (decoded.empty() || text::trim_blanks(decoded) != decoded || std::ranges::any_of(decoded, is_control))
    return true;
  for (auto at = decoded.find(".."); at != std::string_view::npos; at = decoded.find("..", at + 1)) {
    const bool starts = at == 0 || decoded[at - 1] == '/' || decoded[at - 1] == ':';
    if (starts && (at + 2 == decoded.size() || text::contains("/?#;", decoded.substr(at + 2, 1))))
      return true;
  }
  return false;
}

/// Browsers' parsers, which servers use too, make up for slashes that are missing or too many.
bool has_odd_slashes(std::string_view uri) {
  for (const std::string_view scheme : {"http:", "https:", "ws:", "wss:", "ftp:", "file:"}) {
    if (!uri.starts_with(scheme) || uri.substr(scheme.size()).starts_with('*')) continue;
    const auto slashes = std::min(uri.find_first_not_of('/', scheme.size()), uri.size()) - scheme.size();
    return scheme == "file:" ? slashes == 0 || slashes > 3 : slashes != 2;
  }
  return false;
}

/// In `a://.` the dot is the host, and dropping it would make a host of the path.
bool ends_in_dot_segment(std::string_view uri) {
  const bool is_host = uri.ends_with("://.") && uri.find('/') == uri.size() - 3;
  return uri.ends_with("/.") && !is_host;
}

/// The scheme and the host in lower case, and no port that the scheme implies.
void normalise_origin(std::string& uri) {
  const auto colon = uri.find_first_of(":/?#");
  if (colon == std::string::npos || uri[colon] != ':') return;
  const std::string scheme = text::lower(uri.substr(0, colon));
  uri.replace(0, colon, scheme);
  if (uri.compare(colon, 3, "://") != 0) return;
  const auto start = colon + 3;
  const std::string authority = uri.substr(start, uri.find_first_of("/?#", start) - start);
  const auto host_at = authority.rfind('@') + 1;
  std::string host = text::lower(authority.substr(host_at));
  // With more colons than a port's, it is not a host and port.
  if (const auto port = host.find(':', host.rfind(']') + 1); port != std::string::npos) {
    const auto number = text::parse_unsigned(host.substr(port + 1));
    if (number) host.replace(port + 1, host.size(), std::to_string(*number));
    if (port + 1 == host.size() || (scheme == "http" && number == 80) || (scheme == "https" && number == 443))
      host.resize(port);
  }
  uri.replace(start + host_at, authority.size() - host_at, host);
}

}  // namespace

std::string percent_decoded(std::string_view uri) {
  std::string decoded;
  for (std::size_t at = 0; at < uri.size(); ++at) {
    const auto escaped = escaped_at(uri, at);
    decoded += escaped.value_or(uri[at]);
    at += escaped ? 2 : 0;
  }
  return decoded;
}

std::optional<std::string> normal_uri(std::string_view uri) {
  if (is_suspect(percent_decoded(uri))) return std::nullopt;
  std::string normal;
  bool in_path = true;
  for (std::size_t at = 0; at < uri.size(); ++at) {
    const auto escaped = escaped_at(uri, at);
    const char c = escaped.value_or(uri[at]);
    at += escaped ? 2 : 0;
    // Spaces and letters beyond ASCII are written both ways, and servers take them alike.
    // A % that begins no escape gets one, or it could form one with what is decoded after it.
    const bool stays_escaped = c == '%' || (escaped && text::contains(":/?#[]@!$&'()*+,;=", {&c, 1}));
    const bool ends_segment = !escaped && text::contains("/?#", {&c, 1});
    if (in_path && ends_segment && ends_in_dot_segment(normal))
      normal.resize(normal.size() - (c == '/' ? 2 : 1));
    in_path = in_path && (!ends_segment || c == '/');
    normal += stays_escaped ? fmt::format("%{:02X}", static_cast<unsigned char>(c)) : std::string(1, c);
  }
  if (in_path && ends_in_dot_segment(normal)) normal.pop_back();
  normalise_origin(normal);
  return has_odd_slashes(normal) || is_suspect(percent_decoded(normal)) ? std::nullopt
                                                                        : std::optional(normal);
}

}  // namespace callgate::policy
