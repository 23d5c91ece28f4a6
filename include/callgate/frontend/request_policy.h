#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "callgate/mcp/replies.h"
#include "callgate/net/address_range.h"
#include "callgate/net/http_parser.h"

namespace callgate::frontend {

struct RequestPolicySettings {
  bool on_loopback = true;
  /// Lower case, as `https://app.example.com`; or `*`.
  std::vector<std::string> allowed_origins;
  /// Lower case, without a port; or `*`.
  std::vector<std::string> allowed_hosts;
  std::vector<net::AddressRange> trusted_proxies;
  /// What a proxy in front takes off each path, or empty.
  std::string public_path;
  std::size_t connections_per_caller = 1024;

  [[nodiscard]] bool is_proxy(std::string_view address) const;
  /// The nearest hop in `X-Forwarded-For` that is not a trusted proxy. What stands before it, anyone may
  /// write.
  [[nodiscard]] std::string address_behind(const std::string& proxy, const Headers& headers) const;
};

/// Judges an HTTP request's head: where it may come from, and which of its headers go on. Shared by all
/// threads.
class RequestPolicy {
 public:
  explicit RequestPolicy(RequestPolicySettings settings) : settings_(std::move(settings)) {}

  /// Headers that two readers could take differently, and a body where none belongs.
  [[nodiscard]] static std::optional<mcp::Error> check_ambiguity(const net::HttpHead& head);
  /// Keeps web pages out, also those that rebind a name to this machine.
  [[nodiscard]] std::optional<mcp::Error> check_origin(const net::HttpHead& head) const;
  [[nodiscard]] static std::optional<mcp::Error> check_media_type(const net::HttpHead& head);
  [[nodiscard]] const RequestPolicySettings& settings() const { return settings_; }

  /// The header lines that let its page read the answer, if any. A loopback page gets none unless it is
  /// listed.
  [[nodiscard]] std::string cors_fields(const net::HttpHead& head) const;
  /// Without the headers that must not steer the server.
  Headers passable(const Headers& headers, const std::vector<std::string>& also, bool with_authorization);

 private:
  void mention_dropped(std::string_view name);

  RequestPolicySettings settings_;
  std::mutex mutex_;
  std::set<std::string> mentioned_;
};

}  // namespace callgate::frontend
