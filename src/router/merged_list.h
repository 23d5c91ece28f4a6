#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "link.h"

namespace callgate::router {

struct Gathered {
  /// They are in the order of the links.
  std::vector<std::string_view> entries;
  /// The servers that were left out.
  std::vector<std::string> missing;
};
using Present = std::function<Response(const Gathered& gathered)>;

/// Asks each server for one list. Those that are down, or take too long, are left out.
[[nodiscard]] net::FlowPtr gather(net::Loop& loop, const std::vector<Link*>& links, mcp::List list,
                                  Present present, Receiver& receiver);

/// The response that lists these entries on one page.
Response list_of(const mcp::ListKind& kind, std::span<const std::string_view> entries);
/// The response of `find_tools`.
Response found_among(const Gathered& tools, std::string_view query, std::size_t most);

}  // namespace callgate::router
