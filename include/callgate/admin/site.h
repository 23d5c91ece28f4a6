#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/config/config.h"
#include "callgate/gate/loop_context.h"
#include "callgate/metrics/server_metrics.h"

namespace callgate::admin {

/// The running service at one moment. Any thread may read it.
struct View {
  struct Server {
    std::shared_ptr<metrics::ServerMetrics> metrics;
    /// It is the ToolCatalog::generation() of the server.
    std::uint64_t tool_news = 0;
    std::size_t requests = 0;
  };

  std::shared_ptr<const config::Config> config;
  /// One for each of the config's.
  std::vector<Server> servers;
  /// As clients reach the listener. Empty on stdio.
  std::string public_url;
  /// Why the files on the disk are not those in force, or empty.
  std::string reload_error;
};

/// What the admin listener serves. Its functions are called on the context's loop.
struct Site {
  gate::LoopContext& loop_context;
  frontend::Traffic& traffic;
  /// Adds what only the running service knows.
  std::function<void(metrics::Exposition&)> expose;
  std::function<View()> view;
  /// A way to the server that shares no session or child with any client. It closes when it is dropped.
  std::function<std::shared_ptr<upstream::Server>(const config::Server&)> open_apart;
};

}  // namespace callgate::admin
