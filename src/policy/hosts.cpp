#include "callgate/policy/hosts.h"

#include <algorithm>

#include "callgate/base/text.h"
#include "callgate/base/url.h"

namespace callgate::policy {
namespace {

constexpr auto kNone = std::string_view::npos;

/// Resolvers read 2130706433, 0x7f.1 and 127.1 as addresses, as the URL standard does any name that ends so.
bool ends_in_number(std::string_view host) {
  const auto last = host.substr(host.rfind('.') + 1);
  return last.starts_with("0x") ? last.find_first_not_of("0123456789abcdef", 2) == kNone
                                : last.find_first_not_of("0123456789") == kNone;
}

/// A lower-case host without its final dot. Empty unless every client would take it for the same one.
std::string_view plain_host(std::string_view host) {
  if (text::contains(host, ":")) {
    // The usual form of an IPv6 address has a dot when it stands for an IPv4 one.
    return canonical_address(host) == host && !text::contains(host, ".") ? host : "";
  }
  if (host.ends_with('.')) host.remove_suffix(1);
  const bool is_name = host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == kNone &&
                       !host.starts_with('.') && !host.ends_with('.') && !text::contains(host, "..");
  return is_name && (!ends_in_number(host) || canonical_address(host) == host) ? host : "";
}

/// Up to the path, where every parser agrees that the host has ended.
std::optional<Url> parse_origin(std::string_view url) {
  const auto is_risky = [](char c) {
    return static_cast<unsigned char>(c) <= ' ' || c == '\\' || c == '\x7f';
  };
  const auto slashes = url.find("://");
  if (slashes == kNone || std::ranges::any_of(url, is_risky)) return std::nullopt;
  return Url::parse(url.substr(0, url.find_first_of("/?#", slashes + 3)));
}

}  // namespace

std::string_view Hosts::add(std::string_view host) {
  const bool below = host.starts_with("*.");
  if (below) host.remove_prefix(2);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::string lowered = canonical_address(host).value_or(text::lower(host));
  const auto plain = plain_host(lowered);
  if (plain.empty())
    return "write an ASCII name such as example.com or *.example.com, or an address, with no scheme, port or "
           "path";
  hosts_.push_back((below ? "." : "") + std::string(plain));
  return {};
}

Truth Hosts::match(std::string_view url) const {
  const auto origin = parse_origin(url);
  if (!origin || !origin->is_http()) return Truth::doubt("is not a well-formed http or https URL");
  if (origin->has_userinfo) return Truth::doubt("has a user name in it");
  const auto host = plain_host(origin->host);
  if (host.empty()) return Truth::doubt("writes its host in an unusual way");
  return std::ranges::any_of(hosts_, [host](const std::string& each) {
    return each.starts_with('.') ? host.ends_with(each) : host == each;
  });
}

}  // namespace callgate::policy
