#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace callgate::mcp {

/// The results that are filtered for each caller.
enum class List : std::uint8_t { tools, tasks, resources, templates, prompts };

struct ListKind {
  List list;
  std::string_view method;
  /// The result's key for it, and each entry's key for what it is judged by.
  std::string_view key;
  std::string_view name_key;
};
inline constexpr std::array kLists{
    ListKind{List::tools, "tools/list", "tools", "name"},
    ListKind{List::tasks, "tasks/list", "tasks", "taskId"},
    ListKind{List::resources, "resources/list", "resources", "uri"},
    ListKind{List::templates, "resources/templates/list", "resourceTemplates", "uriTemplate"},
    ListKind{List::prompts, "prompts/list", "prompts", "name"}};

constexpr const ListKind& kind_of(List list) {
  return kLists.at(static_cast<std::size_t>(list));
}

using Lists = std::bitset<kLists.size()>;

constexpr Lists only(List list) {
  return 1U << static_cast<unsigned>(list);
}

/// The list that a method asks for, or none.
Lists list_asked_by(std::string_view method);
/// The list that a result's key stands for in any letter case, or none.
Lists list_under(std::string_view key);

/// One list in a response. Its views point into the response's text.
struct ListPage {
  struct Entry {
    std::string name;
    std::string_view text;
  };

  /// Nothing, if a client could find an entry in the message that is not among these.
  static std::optional<ListPage> in(std::string_view response, const ListKind& kind);
  /// The response without the other entries. Every other byte stays as it is.
  [[nodiscard]] std::string with_only(const std::function<bool(const Entry&)>& is_kept) const;

  std::string_view response;
  std::string_view array;
  std::vector<Entry> entries;
};

/// A response whose `cacheScope` lets no shared cache give one caller's result to another.
std::string with_private_scope(std::string_view response);

}  // namespace callgate::mcp
