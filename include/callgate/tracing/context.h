#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

/// OpenTelemetry spans, and their way to a collector.
namespace callgate::tracing {

/// A W3C `traceparent`.
struct Context {
  std::array<char, 16> trace{};
  std::array<char, 8> span{};
  bool is_sampled = false;

  /// Nothing if it is malformed.
  static std::optional<Context> parse(std::string_view traceparent);
  /// A new span, in the parent's trace or else in a new one.
  static Context below(const std::optional<Context>& parent);

  [[nodiscard]] std::string traceparent() const;
};

/// The trace's id within a `traceparent` that is well formed.
constexpr std::string_view trace_id_in(std::string_view traceparent) {
  return traceparent.substr(3, 32);
}

struct Sampler {
  /// The share that it takes of the traces that it decides for itself.
  double ratio = 1;
  bool follows_parent = true;

  [[nodiscard]] bool takes(const Context& context, const std::optional<Context>& parent) const;
};

}  // namespace callgate::tracing
