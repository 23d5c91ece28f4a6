#include "callgate/json/tree.h"

#include <nlohmann/json.hpp>

#include "callgate/json/spans.h"

namespace callgate::json {

std::string dump(const Tree& tree) {
  if (tree.is_string()) return quote(tree.get_ref<const std::string&>());
  if (tree.is_binary()) return {tree.get_binary().begin(), tree.get_binary().end()};
  if (!tree.is_structured()) return tree.dump();
  std::string text = tree.is_object() ? "{" : "[";
  for (const auto& item : tree.items()) {
    if (text.size() > 1) text += ',';
    if (tree.is_object()) text += quote(item.key()) + ':';
    text += dump(item.value());
  }
  text += tree.is_object() ? '}' : ']';
  return text;
}

// JSON has no binary values, so nothing else can be taken for one of these.
Tree verbatim(std::string_view text) {
  return Tree::binary(std::vector<std::uint8_t>(text.begin(), text.end()));
}

Tree text_or_null(std::string_view text) {
  return text.empty() ? Tree() : Tree(text);
}

}  // namespace callgate::json
