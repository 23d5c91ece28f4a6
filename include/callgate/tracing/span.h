#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/tracing/context.h"

namespace callgate::tracing {

/// A server's span, which is written in OTLP's protobuf as it goes. Each attribute may be set once.
class Span {
 public:
  /// Longer names and values are cut.
  static constexpr std::size_t kLongestText = 256;
  /// A longer `tracestate` is left out.
  static constexpr std::size_t kLongestState = 512;

  /// It begins now.
  Span(std::string_view name, const Context& context, const std::optional<Context>& parent,
       std::string_view state);

  /// An empty value is left out.
  void set(std::string_view key, std::string_view value);
  void set_number(std::string_view key, std::int64_t value);
  void set_true(std::string_view key);
  /// Returns the whole message.
  std::string_view end(bool has_failed);

 private:
  std::string encoded_;
};

}  // namespace callgate::tracing
