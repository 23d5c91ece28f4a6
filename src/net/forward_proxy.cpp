#include "callgate/net/forward_proxy.h"

#include <fmt/format.h>

#include "callgate/base/text.h"

namespace callgate::net {

std::string ForwardProxy::credential_line() const {
  if (!url.has_userinfo) return {};
  return fmt::format("Proxy-Authorization: {}\r\n", url.basic_credential());
}

std::string ForwardProxy::connect_request(std::string_view authority) const {
  return fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\nUser-Agent: callgate\r\n{1}\r\n", authority,
                     credential_line());
}

std::string ForwardProxy::readdress(std::string_view head, std::string_view authority) const {
  const auto target = head.find(' ') + 1;
  const auto fields = head.find('\n') + 1;
  return fmt::format("{}http://{}{}{}{}", head.substr(0, target), authority,
                     head.substr(target, fields - target), credential_line(), head.substr(fields));
}

std::string ForwardProxy::describe_refusal(int status) const {
  std::string_view remedy = "ask whoever runs it, or exempt the host with NO_PROXY";
  if (status == 401 || status == 407)
    remedy = url.has_userinfo ? "check the user and password in its URL" : "add USER:PASSWORD@ to its URL";
  return fmt::format("{} refused with HTTP {} ({})", name(), status, remedy);
}

std::string ForwardProxy::find_refusal(const HttpHead& head) const {
  const auto field = [&head](std::string_view name) { return head.headers.find(name).value_or(""); };
  if (head.status < 400) return {};
  if (head.status == 407 || !field("X-Squid-Error").empty() ||
      text::contains(field("Proxy-Status"), "error="))
    return describe_refusal(head.status);
  // Other proxies leave no mark, but their errors are web pages, which an MCP server's seldom are.
  const bool is_page = text::iequals(parse_media_type(field("Content-Type")).name, "text/html");
  const bool wants_token = text::istarts_with(field("WWW-Authenticate"), "Bearer");
  if (!is_page || wants_token || (head.status != 401 && head.status != 403 && head.status < 500)) return {};
  return describe_refusal(head.status) + ", unless that came from the server behind it";
}

}  // namespace callgate::net
