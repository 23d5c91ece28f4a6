#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace callgate {

/// An absolute URL with a host, as RFC 3986 reads it.
struct Url {
  std::string scheme;  ///< lower case
  std::string host;    ///< lower case; an IPv6 address has no brackets
  std::optional<std::uint16_t> written_port;
  std::string target;  ///< the path and query, still encoded; never empty
  bool has_userinfo = false;
  std::string user;  ///< decoded
  std::string password;

  static std::optional<Url> parse(std::string_view text);

  /// The URL that a `Location` or a link means, seen from this one.
  [[nodiscard]] std::optional<Url> resolve(std::string_view reference) const;

  [[nodiscard]] bool is_http() const { return scheme == "http" || scheme == "https"; }
  /// The written port, or else that of http or https.
  [[nodiscard]] std::uint16_t port() const { return written_port.value_or(scheme == "https" ? 443 : 80); }
  /// As in a Host header.
  [[nodiscard]] std::string authority() const;
  /// Its user and password, as the value of an Authorization header.
  [[nodiscard]] std::string basic_credential() const;
  /// Scheme and authority: the part that holds no secret.
  [[nodiscard]] std::string origin() const { return scheme + "://" + authority(); }
  [[nodiscard]] std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  [[nodiscard]] bool same_origin(const Url& other) const {
    return scheme == other.scheme && host == other.host && port() == other.port();
  }
};

/// `localhost`, or an address in 127.0.0.0/8 or ::1, written in the usual form.
bool is_loopback_host(std::string_view host);

/// `host:port`, with an IPv6 address in brackets.
std::string join_host_port(std::string_view host, std::uint16_t port);

/// The name in a Host header. Empty if what follows it is not a port.
std::string_view host_name(std::string_view host);

/// An IPv4 or IPv6 address in its usual spelling, or nothing if `host` is not one.
std::optional<std::string> canonical_address(std::string_view host);

/// All but letters, digits and `-._~` become escapes.
std::string percent_encode(std::string_view text);

/// The fields of a query or of a form's body, decoded.
using Form = std::map<std::string, std::string, std::less<>>;
/// Fields without a value are left out.
std::string encode_form(const Form& form);
/// Nothing if it is malformed, or repeats a name.
std::optional<Form> parse_form(std::string_view encoded);

}  // namespace callgate
