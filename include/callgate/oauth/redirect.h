#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/net/http_server.h"
#include "callgate/net/listener.h"
#include "callgate/oauth/authorization.h"

namespace callgate::oauth {

/// Waits on loopback for a browser to come back from an authorization server (RFC 8252), or for its address
/// to be pasted.
class Redirect {
 public:
  static constexpr std::chrono::minutes kLongestWait{10};

  /// Port 0 picks one. Throws std::runtime_error.
  explicit Redirect(std::uint16_t port);

  [[nodiscard]] std::string url() const;
  /// Blocks. Lines are read from `pasted`, and `on_stray` is told of each that is no answer. Throws
  /// std::runtime_error.
  Form await(const Authorization& authorization, int pasted, const std::function<void()>& on_stray);

 private:
  class Handler;

  bool take(std::string_view query);

  net::Loop loop_;
  Budget budget_{kMiB};
  net::HttpShared shared_{{.max_body = kKiB, .max_connections = 64}, budget_};
  net::HttpServer server_;
  net::Listener listener_;
  const Authorization* authorization_ = nullptr;
  std::optional<Form> answer_;
};

}  // namespace callgate::oauth
