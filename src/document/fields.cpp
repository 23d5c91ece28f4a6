#include "callgate/document/fields.h"

#include <fmt/format.h>

#include <array>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"

namespace callgate::document {
namespace {

std::optional<std::size_t> index_of(std::string_view word, Words words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (text::iequals(text::trim(word), words[i])) return i;
  }
  return std::nullopt;
}

}  // namespace

Fields::Fields(const Node& node, std::string_view what, Words keys, Report& report)
    : place_(node.place), what_(what), report_(report) {
  if (!node.is(Node::Kind::map) && !node.is(Node::Kind::null)) {
    report.mistake(node.place, "{} must be a map of `key: value`, not {}", what, describe(node));
    is_valid_ = false;
  }
  for (const Entry& given : node.entries) {
    const auto index = index_of(given.key, keys);
    if (!index) {
      report.mistake(given.place, "unknown key {} in {}; {}", text::quote(given.key), what,
                     suggest(given.key, keys));
      is_valid_ = false;
    } else if (const Entry* first = entry(keys[*index])) {
      report.mistake(given.place, "{} is given twice, first on line {}; merge the two",
                     text::quote(given.key), first->place.line);
    } else {
      found_.emplace_back(keys[*index], &given);
    }
  }
}

const Entry* Fields::entry(std::string_view key) const {
  for (const auto& [name, found] : found_) {
    if (name == key) return found;
  }
  return nullptr;
}

const Node* Fields::find(std::string_view key) const {
  const Entry* found = entry(key);
  return found != nullptr ? found->value.get() : nullptr;
}

const Node* Fields::require(std::string_view key) const {
  const Node* found = find(key);
  // After an unknown key, this is probably the same mistake.
  if (found == nullptr && is_valid_) report_.mistake(place_, "{} needs `{}`", what_, key);
  return found;
}

bool Fields::flag(std::string_view key) const {
  const Node* found = find(key);
  return found != nullptr && read_boolean(*found, fmt::format("`{}`", key), report_) == true;
}

std::string describe(const Node& node) {
  switch (node.kind) {
    case Node::Kind::scalar: return text::quote(node.text);
    case Node::Kind::list: return "a list";
    case Node::Kind::map: return "a map";
    case Node::Kind::null: break;
  }
  return "nothing";
}

std::string suggest(std::string_view word, Words words) {
  if (const auto near = text::nearest(word, words)) return fmt::format("did you mean \"{}\"?", *near);
  return "use " + text::one_of(words);
}

std::optional<std::string> read_text(const Node& node, std::string_view what, Report& report) {
  if (node.is(Node::Kind::scalar)) return node.text;
  report.mistake(node.place, "{} must be text, not {}", what, describe(node));
  return std::nullopt;
}

std::optional<bool> read_boolean(const Node& node, std::string_view what, Report& report) {
  static constexpr std::array<std::string_view, 2> kWords{"true", "false"};
  const auto index = read_keyword(node, what, kWords, report);
  return index ? std::optional(*index == 0) : std::nullopt;
}

std::optional<std::size_t> read_keyword(const Node& node, std::string_view what, Words words,
                                        Report& report) {
  const auto index = index_of(node.text, words);
  if (!index) {
    report.mistake(node.place, "{} cannot be {}; {}", what, describe(node), suggest(node.text, words));
  }
  return index;
}

std::span<const NodePtr> read_list(const Node& node, std::string_view what, Report& report) {
  if (!node.is(Node::Kind::list) && !node.is(Node::Kind::null)) {
    report.mistake(node.place, "{} must be a list, not {}; start each item with `- `", what, describe(node));
  }
  return node.items;
}

std::vector<const Node*> read_one_or_more(const Node& node, std::string_view what, Report& report) {
  if (node.is(Node::Kind::scalar)) return {&node};
  std::vector<const Node*> items;
  for (const NodePtr& item : read_list(node, what, report)) items.push_back(item.get());
  return items;
}

}  // namespace callgate::document
