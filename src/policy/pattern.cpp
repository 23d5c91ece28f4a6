#include "callgate/policy/pattern.h"

#include "callgate/base/unicode.h"

namespace callgate::policy {

bool matches(std::string_view pattern, std::string_view text) {
  constexpr auto kNone = std::string_view::npos;
  auto star = pattern.find('*');
  if (star == kNone) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  text.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  // The earliest place for each middle part leaves the most for the rest, so nothing is tried twice.
  for (star = pattern.find('*'); star != kNone; star = pattern.find('*')) {
    const auto at = text.find(pattern.substr(0, star));
    if (at == kNone) return false;
    text.remove_prefix(at + star);
    pattern.remove_prefix(star + 1);
  }
  return text.ends_with(pattern);
}

std::optional<std::string> overlap_of(std::string_view one, std::string_view other) {
  if (matches(other, one)) return std::string(one);
  if (matches(one, other)) return std::string(other);
  if (!is_pattern(one) || !is_pattern(other)) return std::nullopt;
  const auto start_of = [](std::string_view pattern) { return pattern.substr(0, pattern.find('*')); };
  const auto end_of = [](std::string_view pattern) { return pattern.substr(pattern.rfind('*') + 1); };
  const auto middle_of = [](std::string_view pattern) {
    return pattern.substr(pattern.find('*'), pattern.rfind('*') - pattern.find('*'));
  };
  const auto is_shorter = [](std::string_view a, std::string_view b) { return a.size() < b.size(); };
  std::string both(std::max(start_of(one), start_of(other), is_shorter));
  both.append(middle_of(one))
      .append(middle_of(other))
      .append("*")
      .append(std::max(end_of(one), end_of(other), is_shorter));
  return matches(one, both) && matches(other, both) ? std::optional(both) : std::nullopt;
}

std::string loose_name(std::string_view name) {
  return text::fold_case(text::trim_blanks(name));
}

}  // namespace callgate::policy
