#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "link.h"

namespace callgate::router {

/// Makes the response from all the entries, in the order of the links.
using Present = std::function<Response(std::span<const std::string_view> entries)>;

/// Asks each server for one list. Those that are down, or take too long, are left out.
[[nodiscard]] net::FlowPtr gather(net::Loop& loop, const std::vector<Link*>& links, mcp::List list,
                                  Present present, Receiver& receiver);

/// The response that lists these entries on one page.
Response list_of(const mcp::ListKind& kind, std::span<const std::string_view> entries);
/// The response of `find_tools`.
Response found_among(std::span<const std::string_view> tools, std::string_view query, std::size_t most);

}  // namespace callgate::router
