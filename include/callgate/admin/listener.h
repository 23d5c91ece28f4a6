#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "callgate/admin/site.h"
#include "callgate/net/http_server.h"
#include "callgate/net/listener.h"

namespace callgate::admin {

struct AdminContext;

/// The operator's HTTP listener: the console, its API and the metrics. It has its own limits, so that it
/// answers when agents have used up theirs.
class Listener {
 public:
  /// Throws std::runtime_error.
  Listener(Site site, std::shared_ptr<const config::Config> config);
  ~Listener();

  /// All but the address.
  void adopt(std::shared_ptr<const config::Config> config);

  /// Tells the operator where it is, and how to sign in.
  void announce() const;

  /// As browsers reach it, without a final slash.
  [[nodiscard]] std::string url() const;

 private:
  static constexpr std::size_t kMostConnections = 256;
  /// The largest policy, as a JSON string.
  static constexpr std::size_t kLargestBody = 8 * kMiB;

  [[nodiscard]] std::string origin() const;

  std::unique_ptr<AdminContext> context_;
  Budget budget_{16 * kLargestBody};
  net::HttpShared shared_{{.max_body = kLargestBody, .max_connections = kMostConnections}, budget_};
  net::HttpServer server_;
  net::Listener listener_;
};

}  // namespace callgate::admin
