#include "callgate/frontend/request_policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "callgate/base/unicode.h"
#include "callgate/base/url.h"
#include "callgate/gate/http_rules.h"
#include "callgate/mcp/mirror.h"
#include "callgate/os/log.h"

namespace callgate::frontend {
namespace {

bool allows(const std::vector<std::string>& list, std::string_view value) {
  return std::ranges::any_of(
      list, [value](const std::string& each) { return each == "*" || text::iequals(each, value); });
}

bool must_be_single(std::string_view name) {
  static constexpr std::array<std::string_view, 5> kNames{"Host", "Authorization", "Content-Type", "Origin",
                                                          mcp::kLastEventHeader};
  return text::istarts_with(name, "Mcp-") || gate::is_header_among(name, kNames);
}

mcp::Error refusal(int status, std::string message) {
  return {status, mcp::kInvalidRequest, std::move(message)};
}

}  // namespace

std::optional<mcp::Error> RequestPolicy::check_ambiguity(const net::HttpHead& head) {
  for (auto header = head.headers.begin(); header != head.headers.end(); ++header) {
    const auto name = (*header).name;
    for (auto earlier = head.headers.begin(); earlier != header; ++earlier) {
      if (text::iequals((*earlier).name, name) && must_be_single(name)) {
        return refusal(400, fmt::format("the header {} is repeated; send it once", text::quote(name)));
      }
    }
  }
  if (head.http11 && !head.headers.find("Host")) return refusal(400, "the Host header is missing; send one");
  if (head.has_body && (head.only_reads() || head.is("DELETE"))) {
    return refusal(400, fmt::format("a {} request cannot have a body; POST messages instead", head.method));
  }
  return std::nullopt;
}

std::optional<mcp::Error> RequestPolicy::check_origin(const net::HttpHead& head) const {
  if (const auto origin = head.headers.find("Origin");
      origin && !allows(settings_.allowed_origins, *origin)) {
    const auto url = Url::parse(*origin);
    if (!url || !url->is_http() || url->has_userinfo || !is_loopback_host(url->host)) {
      return refusal(403, fmt::format("the origin {} is not allowed; the operator can add --allow-origin",
                                      text::quote(*origin)));
    }
  }
  const auto host = head.headers.find("Host");
  if (!host || (!settings_.on_loopback && settings_.allowed_hosts.empty())) return std::nullopt;
  if (const auto name = host_name(*host); is_loopback_host(name) || allows(settings_.allowed_hosts, name)) {
    return std::nullopt;
  }
  return refusal(
      403, fmt::format("the host {} is not allowed; the operator can add --allow-host", text::quote(*host)));
}

std::optional<mcp::Error> RequestPolicy::check_media_type(const net::HttpHead& head) {
  const auto type = parse_media_type(head.headers.find("Content-Type").value_or(""));
  if (!text::iequals(type.name, "application/json")) {
    return refusal(415, fmt::format("the Content-Type is {}; send application/json", text::quote(type.name)));
  }
  if (!type.utf8) return refusal(415, "the charset is not UTF-8; send UTF-8");
  if (head.headers.find("Content-Encoding")) {
    return refusal(415, "the body has a Content-Encoding; send it uncompressed, without that header");
  }
  return std::nullopt;
}

bool RequestPolicySettings::is_proxy(std::string_view address) const {
  return std::ranges::any_of(trusted_proxies,
                             [address](const net::AddressRange& each) { return each.contains(address); });
}

std::string RequestPolicySettings::address_behind(const std::string& proxy, const Headers& headers) const {
  std::vector<std::string_view> hops;
  for (const auto [name, value] : headers) {
    if (!text::iequals(name, "X-Forwarded-For")) continue;
    for (const auto hop : text::split(value, ',')) hops.push_back(text::trim(hop));
  }
  std::string address = proxy;
  for (; !hops.empty() && is_proxy(address); hops.pop_back()) {
    auto hop = canonical_address(hops.back());
    // Some balancers add the port.
    if (!hop) hop = canonical_address(host_name(hops.back()));
    if (!hop) break;
    address = std::move(*hop);
  }
  return address;
}

std::string RequestPolicy::cors_fields(const net::HttpHead& head) const {
  const auto origin = head.headers.find("Origin");
  if (!origin || !allows(settings_.allowed_origins, *origin)) return {};
  return fmt::format(
      "Access-Control-Allow-Origin: {}\r\nVary: Origin\r\n"
      "Access-Control-Expose-Headers: Mcp-Session-Id, MCP-Protocol-Version, WWW-Authenticate\r\n",
      *origin);
}

Headers RequestPolicy::passable(const Headers& headers, const std::vector<std::string>& also,
                                bool with_authorization) {
  static constexpr std::array<std::string_view, 10> kAlways{
      "Accept",         "Content-Type",        "User-Agent",  mcp::kVersionHeader, mcp::kMethodHeader,
      mcp::kNameHeader, mcp::kLastEventHeader, "traceparent", "tracestate",        "baggage"};
  const auto is_passable = [&](std::string_view name) {
    if (gate::is_header_among(name, kAlways) || text::istarts_with(name, mcp::kParamHeaderPrefix))
      return true;
    return text::iequals(name, "Authorization") ? with_authorization : gate::is_header_among(name, also);
  };
  Headers kept;

  for (const auto [name, value] : headers) {
    if (is_passable(name)) {
      kept.add(name, value);
    } else if (text::istarts_with(name, "X-") && !text::istarts_with(name, "X-Forwarded-")) {
      mention_dropped(name);
    }
  }
  return kept;
}

void RequestPolicy::mention_dropped(std::string_view name) {
  constexpr std::size_t kMostMentioned = 100;
  constexpr std::size_t kLongestName = 100;
  const std::lock_guard lock(mutex_);
  if (mentioned_.size() < kMostMentioned &&
      mentioned_.insert(text::lower(name.substr(0, kLongestName))).second) {
    log::info("the client's header {} does not go upstream; to pass it, add --pass-header",
              text::quote(name));
  }
}

}  // namespace callgate::frontend
