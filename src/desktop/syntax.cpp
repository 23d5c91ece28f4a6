#include "syntax.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "callgate/base/text.h"
#include "callgate/json/spans.h"

namespace callgate::desktop {
namespace {

std::string spell(const json::Tree& value, const Syntax& syntax) {
  if (!value.is_structured()) return json::dump(value);
  std::vector<std::string> parts;
  for (const auto& [key, part] : value.items())
    parts.push_back((value.is_object() ? json::quote(key).append(syntax.assigns) : "") + spell(part, syntax));
  return value.is_object() ? "{" + text::join(parts, ", ") + "}" : "[" + text::join(parts, ", ") + "]";
}

std::size_t line_start(std::string_view text, std::size_t at) {
  return text.rfind('\n', at) + 1;
}

std::size_t line_end(std::string_view text, std::size_t at) {
  return std::min(text.find_first_of("\r\n", at), text.size());
}

/// What puts a further member where this one stands: on a line of its own, or after a space.
std::string space_before(std::string_view text, const Layout::Member& member) {
  const std::size_t start = line_start(text, member.start);
  const auto indent = text.substr(start, member.start - start);
  if (!text::trim(indent).empty()) return " ";
  return (text::contains(text, "\r\n") ? "\r\n" : "\n") + std::string(indent);
}

/// The items that both lists end with keep their spelling and their comments.
std::string with_value(std::string text, const Syntax& syntax, const Layout::Member& member,
                       const json::Tree& before, const json::Tree& after) {
  std::size_t kept = 0;
  while (before.is_array() && after.is_array() && kept < std::min(before.size(), after.size()) &&
         before[before.size() - 1 - kept] == after[after.size() - 1 - kept])
    ++kept;
  if (kept == 0)
    return text.replace(member.value_start, member.end - member.value_start, spell(after, syntax));
  std::string front;
  for (std::size_t i = 0; i + kept < after.size(); ++i) front += spell(after[i], syntax) + ", ";
  return text.replace(member.items.front(), member.items[before.size() - kept] - member.items.front(), front);
}

}  // namespace

std::string with_key(std::string text, const Syntax& syntax, const Layout& entry, const std::string& key,
                     const json::Tree& before, const json::Tree& after) {
  const auto member = std::ranges::find(entry.members, key, &Layout::Member::key);
  if (member != entry.members.end()) return with_value(std::move(text), syntax, *member, before, after);
  const auto last = std::find_if(entry.members.rbegin(), entry.members.rend(),
                                 [](const auto& each) { return !each.is_section; });
  if (last == entry.members.rend()) return text;
  const std::string added =
      fmt::format("{}{}{}{}{}", entry.has_braces ? "," : "", space_before(text, *last),
                  syntax.quotes_keys ? json::quote(key) : key, syntax.assigns, spell(after, syntax));
  return text.insert(entry.has_braces ? last->end : line_end(text, last->end), added);
}

std::string without_key(std::string text, const Layout& entry, const std::string& key) {
  const auto member = std::ranges::find(entry.members, key, &Layout::Member::key);
  const auto number = static_cast<std::size_t>(member - entry.members.begin());
  std::size_t start = member->is_section ? line_start(text, member->start) : member->start;
  text.erase(start, member->end - start);
  if (!entry.commas.empty() && number == 0) {
    text.erase(entry.commas.front() - (member->end - start), 1);
  } else if (!entry.commas.empty()) {
    text.erase(entry.commas[number - 1], 1);
    --start;
  }
  // A line that is left empty goes too.
  const std::size_t first = line_start(text, start - 1);
  const std::size_t next = std::min(text.find('\n', start), text.size() - 1) + 1;
  if (text::trim(std::string_view(text).substr(first, next - first)).empty()) text.erase(first, next - first);
  return text;
}

}  // namespace callgate::desktop
