#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace callgate::json {

/// JSON to be written, away from a call's path. Members keep their order.
using Tree = nlohmann::ordered_json;

/// On one line. Use it in place of Tree::dump(), which throws on bytes that are not UTF-8, leaves invisible
/// characters raw, and does not know verbatim().
std::string dump(const Tree& tree);

/// Well-formed JSON that dump() copies as it is, since parsing it would round its numbers.
Tree verbatim(std::string_view text);
/// Null if `text` is empty.
Tree text_or_null(std::string_view text);

/// What `write` makes of each item, which a Tree takes as an array.
template <typename Items, typename Write>
auto array_of(const Items& items, const Write& write) {
  std::vector<std::decay_t<std::invoke_result_t<Write, typename Items::const_reference>>> all;
  all.reserve(items.size());
  for (const auto& item : items) all.push_back(std::invoke(write, item));
  return all;
}

}  // namespace callgate::json
