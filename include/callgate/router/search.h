#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// The two tools that stand for all of a group's.
namespace callgate::router {

inline constexpr std::string_view kFindTools = "find_tools";
inline constexpr std::string_view kCallTool = "call_tool";
inline constexpr std::size_t kUsualFound = 10;
inline constexpr std::size_t kMostFound = 50;

/// The result of `tools/list`. The description of `find_tools` names these servers.
std::string search_tools(std::span<const std::string> servers);

/// Those definitions of tools that have a word of `query`, with the best first. A query without words finds
/// them all.
std::vector<std::string_view> search(std::span<const std::string_view> tools, std::string_view query);

}  // namespace callgate::router
