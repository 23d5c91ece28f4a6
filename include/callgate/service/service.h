#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "callgate/config/config.h"

namespace callgate::service {

/// Where a config comes from, and comes from again when its files change.
struct Source {
  /// The log calls it this, as in "the policy p.yaml".
  std::string what;
  /// The first load has read these files.
  config::Files files;
  /// Called on another thread. May throw.
  std::function<config::Loaded(config::Files&)> load;
  /// Unless empty, a Unix socket. Whoever connects asks for a reload, and reads its outcome and then its
  /// diagnostics, a line each.
  std::string reload_socket;
};

/// The outcome of a reload that was not refused.
inline constexpr std::string_view kReloaded = "reloaded";

/// Serves until it has been asked to stop and all has ended. Returns the exit status. Throws
/// std::runtime_error if it cannot start.
int run(std::shared_ptr<const config::Config> config, Source source);

}  // namespace callgate::service
