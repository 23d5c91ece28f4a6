#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "callgate/base/unicode.h"
#include "syntax.h"
#include "toml_library.h"

namespace callgate::desktop {
namespace {

toml::table read_toml(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    // The library's own words may quote a secret.
    throw std::runtime_error(fmt::format("it is not TOML in UTF-8 at line {}, column {}; correct it",
                                         error.source().begin.line, error.source().begin.column));
  }
}

json::Tree parse_toml(std::string_view text) {
  const toml::table root = read_toml(text);
  std::ostringstream written;
  written << toml::json_formatter(root);
  return json::Tree::parse(written.str(), nullptr, false);
}

/// The library counts lines, and characters within them.
std::size_t offset_of(std::string_view text, toml::source_position place) {
  std::size_t at = text.size() - text::without_byte_order_mark(text).size();
  for (auto line = place.line; line > 1; --line) at = std::min(text.find('\n', at), text.size() - 1) + 1;
  for (auto column = place.column; column > 1 && at < text.size(); --column)
    at += text::first_character(text.substr(at)).size;
  return at;
}

/// The library has a table end with its heading.
toml::source_position end_of(const toml::node& node) {
  toml::source_position end = node.source().end;
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, value] : *table) end = std::max(end, end_of(value));
  }
  return end;
}

Layout locate_in_toml(std::string_view text, const std::vector<std::string>& keys) {
  const toml::table root = read_toml(text);
  const toml::table* entry = &root;
  for (const std::string& key : keys) entry = entry->at(key).as_table();
  const auto start = [text](const auto& part) { return offset_of(text, part.source().begin); };
  Layout layout{
      .start = start(*entry), .end = offset_of(text, end_of(*entry)), .has_braces = entry->is_inline()};
  for (const auto& [key, value] : *entry) {
    const bool is_section = value.is_table() && !value.as_table()->is_inline();
    Layout::Member& member = layout.members.emplace_back(Layout::Member{
        std::string(key.str()), start(key), start(value), offset_of(text, end_of(value)), {}, is_section});
    if (const toml::array* items = value.as_array()) {
      for (const toml::node& item : *items) member.items.push_back(start(item));
    }
  }
  std::ranges::sort(layout.members, {}, &Layout::Member::start);
  for (std::size_t i = 1; layout.has_braces && i < layout.members.size(); ++i)
    layout.commas.push_back(text.find(',', layout.members[i - 1].end));
  return layout;
}

}  // namespace

const Syntax& toml_syntax() {
  static constexpr Syntax kSyntax{parse_toml, locate_in_toml, " = ", false};
  return kSyntax;
}

}  // namespace callgate::desktop
