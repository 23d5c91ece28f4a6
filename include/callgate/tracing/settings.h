#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "callgate/base/headers.h"
#include "callgate/net/dialer.h"
#include "callgate/tracing/context.h"

namespace callgate::tracing {

/// The defaults are those of the OpenTelemetry specification.
struct Settings {
  Url url;
  net::Destination destination;
  Headers headers;
  std::map<std::string, std::string> resource;
  Sampler sampler;
  Duration timeout = std::chrono::seconds(10);
  /// The longest that a span waits for its batch to fill.
  Duration delay = std::chrono::seconds(5);
  std::size_t most_queued = 2048;
  std::size_t largest_batch = 512;
};

/// From the OTEL_* variables. Nothing if tracing is off. They are often set for other programs, so one that
/// cannot be used is only warned of, as their specification asks.
std::optional<Settings> read_settings(std::string_view version);

}  // namespace callgate::tracing
