#include "callgate/document/editor.h"

#include <algorithm>
#include <cctype>

#include "callgate/base/text.h"
#include "callgate/document/literal.h"
#include "callgate/json/reader.h"
#include "callgate/json/spans.h"
#include "layout.h"

namespace callgate::document {
namespace {

NodePtr parse_or_throw(const std::string& file, std::string_view text) {
  Report report(file);
  NodePtr root = parse(text, report);
  if (!root || report.mistakes() > 0) throw std::runtime_error("it is written in an unusual way");
  return root;
}

const NodePtr& child_of(const Node& node, std::size_t number) {
  return node.is(Node::Kind::map) ? node.entries.at(number).value : node.items.at(number);
}

/// Ignores places, quoting, the order of keys, and how an empty container is written.
bool say_the_same(const Node& a, const Node& b) {
  if (a.is(Node::Kind::scalar) != b.is(Node::Kind::scalar) || a.text != b.text) return false;
  const auto by_key = [](std::vector<Entry> entries) {
    std::ranges::sort(entries, {}, &Entry::key);
    return entries;
  };
  return std::ranges::equal(a.items, b.items,
                            [](const NodePtr& x, const NodePtr& y) { return say_the_same(*x, *y); }) &&
         std::ranges::equal(by_key(a.entries), by_key(b.entries), [](const Entry& x, const Entry& y) {
           return x.key == y.key && say_the_same(*x.value, *y.value);
         });
}

template <typename Alter>
NodePtr altered(const Node& node, std::span<const std::size_t> trail, const Alter& alter) {
  auto copy = std::make_shared<Node>(node);
  if (trail.empty()) {
    alter(*copy);
  } else {
    (node.is(Node::Kind::map) ? copy->entries.at(trail.front()).value : copy->items.at(trail.front())) =
        altered(*child_of(node, trail.front()), trail.subspan(1), alter);
  }
  return copy;
}

bool looks_typed(const std::string& word) {
  return !as_json_number(word).empty() || text::iequals(word, "true") || text::iequals(word, "false");
}

/// The result is empty if the node has no anchor.
std::string anchor_of(const Node& node, std::string_view text) {
  const auto rest = text.substr(offset_of(text, node.place));
  return rest.starts_with('&') ? std::string(rest.substr(1, rest.find_first_of(" \t\n") - 1)) : "";
}

/// The first entry after `place` whose value is `shared`, or null.
const Entry* next_alias(const Node& within, const Node& shared, Place place) {
  for (const Entry& entry : within.entries) {
    if (entry.value.get() == &shared && entry.place > place) return &entry;
    if (const Entry* inner = next_alias(*entry.value, shared, place)) return inner;
  }
  return nullptr;
}

std::string spell_word(const std::string& word, bool as_json) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || text::contains("_-./", {&c, 1});
  };
  const bool needs_no_quotes = !looks_typed(word) && !word.empty() && !word.starts_with('-') &&
                               !word.starts_with('.') && !text::iequals(word, "null") &&
                               std::ranges::all_of(word, is_plain);
  return needs_no_quotes && !as_json ? word : json::quote(word);
}

/// Writes the node on one line. If it comes from `source`, its parts that have anchors there become aliases.
std::string spell(const Node& node, bool as_json, std::string_view source = {}) {
  if (node.is(Node::Kind::null)) return "null";
  if (node.is(Node::Kind::scalar))
    return !node.quoted && looks_typed(node.text) ? node.text : spell_word(node.text, as_json);
  const auto spell_part = [&](const Node& part) {
    const std::string anchor = anchor_of(part, source);
    return anchor.empty() ? spell(part, as_json, source) : "*" + anchor;
  };
  std::vector<std::string> parts;
  parts.reserve(node.items.size() + node.entries.size());
  for (const NodePtr& item : node.items) parts.push_back(spell_part(*item));
  for (const Entry& entry : node.entries)
    parts.push_back(spell_word(entry.key, as_json) + ": " + spell_part(*entry.value));
  const std::string inside = text::join(parts, ", ");
  return node.is(Node::Kind::list) ? "[" + inside + "]" : "{" + inside + "}";
}

}  // namespace

Editor::Editor(std::string file, std::string text, std::size_t most_changes)
    : file_(std::move(file)),
      text_(std::move(text)),
      root_(parse_or_throw(file_, text_)),
      changes_left_(most_changes) {}

const Node& Editor::at(const Trail& trail) const {
  const Node* node = root_.get();
  for (const std::size_t number : trail) node = child_of(*node, number).get();
  return *node;
}

void Editor::set(const Trail& map, const std::string& key, std::string_view value) {
  unshare(map);
  const auto& entries = at(map).entries;
  const auto found = std::ranges::find(entries, key, &Entry::key);
  apply(map, {static_cast<std::size_t>(found - entries.begin()), found != entries.end() ? 1U : 0U, &key,
              parse_or_throw(".json", value)});
}

void Editor::insert(const Trail& list, std::size_t number, std::string_view value) {
  unshare(list);
  apply(list, {number, 0, nullptr, parse_or_throw(".json", value)});
}

void Editor::remove(const Trail& container, std::size_t number) {
  unshare(container);
  apply(container,
        {number, 1, at(container).is(Node::Kind::map) ? &at(container).entries.at(number).key : nullptr,
         nullptr});
}

void Editor::unshare(const Trail& trail) {
  Trail so_far;
  for (const std::size_t number : trail) {
    const Node& parent = at(so_far);
    so_far.push_back(number);
    const Node& node = at(so_far);
    const std::string anchor = anchor_of(node, text_);
    if (anchor.empty() || !parent.is(Node::Kind::map)) continue;
    const Entry& own = parent.entries.at(number);
    const bool is_alias = own.place > node.place;
    // The next alias takes over the anchor, for those after it.
    const Entry* copy = is_alias ? &own : next_alias(*root_, node, node.place);
    const auto alias =
        copy != nullptr ? text_.find("*" + anchor, offset_of(text_, copy->place)) : std::string::npos;
    if (alias == std::string::npos) continue;
    std::string text = text_;
    text.replace(alias, anchor.size() + 1, (is_alias ? "" : "&" + anchor + " ") + spell(node, false, text_));
    if (!is_alias) text.erase(offset_of(text_, node.place) - 1, anchor.size() + 2);
    adopt(std::move(text), *root_);
  }
}

void Editor::apply(Trail trail, Change change) {
  const auto alter = [change](Node& node) {
    const auto splice = [&change](auto& children, auto child) {
      const auto first = children.begin() + static_cast<std::ptrdiff_t>(change.number);
      const auto next = children.erase(first, first + static_cast<std::ptrdiff_t>(change.removed));
      if (change.value) children.insert(next, std::move(child));
    };
    node.kind = change.key != nullptr ? Node::Kind::map : Node::Kind::list;
    if (change.key != nullptr) {
      splice(node.entries, Entry{*change.key, {}, change.value});
    } else {
      splice(node.items, change.value);
    }
  };
  const NodePtr meant = altered(*root_, trail, alter);
  if (at(trail).is(Node::Kind::null) && !trail.empty()) {
    const NodePtr whole = altered(at(trail), {}, alter);
    const std::size_t number = trail.back();
    trail.pop_back();
    change = {number, 1, &at(trail).entries.at(number).key, whole};
  }

  const Node& container = at(trail);
  const Layout layout(text_, container.place, change.key != nullptr);
  // With a merge key, the text has other entries than the tree.
  std::size_t number = change.number;
  if (change.key != nullptr)
    number = change.removed > 0 ? layout.find(container.entries.at(number).place) : layout.size();
  if (number + change.removed > layout.size()) throw std::runtime_error("it comes from an alias");

  const bool as_json = json::Reader().well_formed(text_);
  std::string child = change.key != nullptr ? spell_word(*change.key, as_json) + ":" : "";
  if (change.value && trail.empty() && !layout.is_flow() && !change.value->entries.empty()) {
    for (const Entry& entry : change.value->entries)
      child += "\n  " + spell_word(entry.key, false) + ": " + spell(*entry.value, false);
  } else if (change.value) {
    child += (child.empty() ? "" : " ") + spell(*change.value, as_json);
  }
  std::string text;
  if (change.removed == 0) {
    text = layout.with(number, child);
  } else {
    text = change.value ? layout.replacing(number, child) : layout.without(number);
  }
  adopt(std::move(text), *meant);
}

std::optional<Editor::Trail> Editor::find(const Trail& map, std::string_view key, bool is_keyword) const {
  const auto& entries = at(map).entries;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (is_keyword ? !text::iequals(entries[i].key, key) : entries[i].key != key) continue;
    Trail trail = map;
    trail.push_back(i);
    return trail;
  }
  return std::nullopt;
}

void Editor::adopt(std::string text, const Node& meant) {
  if (changes_left_-- == 0) throw std::runtime_error("too many of its lines would change");
  NodePtr root = parse_or_throw(file_, text);
  if (!say_the_same(*root, meant))
    throw std::runtime_error("it is shared through an alias, or written in an unusual way");
  text_ = std::move(text);
  root_ = std::move(root);
}

}  // namespace callgate::document
