#pragma once

#include <algorithm>
#include <string_view>

#include "callgate/base/text.h"
#include "callgate/gate/transport.h"
#include "callgate/mcp/mirror.h"

/// Rules of Streamable HTTP that the gate, the router and the adapters of other transports all follow.
namespace callgate::gate {

template <typename Names>
bool is_header_among(std::string_view name, const Names& names) {
  return std::ranges::any_of(names, [name](std::string_view each) { return text::iequals(name, each); });
}

/// The `Accept` and `Content-Type` that a client sends with such a request.
inline Headers media_headers(Verb verb) {
  Headers headers{{"Accept", verb == Verb::listen ? "text/event-stream" : mcp::kJsonOrEvents}};
  if (verb == Verb::post) headers.add("Content-Type", "application/json");
  return headers;
}

inline bool accepts_stream(const Headers& headers) {
  const auto accepted = headers.find("Accept").value_or("*/*");
  return text::contains(accepted, "text/event-stream") || text::contains(accepted, "/*");
}

/// Clients ignore an event with any other name.
inline bool is_message_event(const mcp::EventFields& fields) {
  return fields.name.empty() || fields.name == "message";
}

}  // namespace callgate::gate
