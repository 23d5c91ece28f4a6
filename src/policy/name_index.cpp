#include "callgate/policy/name_index.h"

#include <algorithm>
#include <tuple>

#include "callgate/policy/pattern.h"

namespace callgate::policy {

void PatternIndex::add(std::string pattern, std::size_t number) {
  const auto parts = text::split(pattern, '*');
  // The part that the fewest others have tells most. Every name starts with the empty one.
  Parts* chosen = &starts_;
  std::string_view key;
  std::size_t fewest = SIZE_MAX;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Parts& inner_or_last = i + 1 == parts.size() ? ends_ : middles_;
    Parts& place = i == 0 ? starts_ : inner_or_last;
    const auto others = place.patterns.find(parts[i]);
    const std::size_t sharing = others == place.patterns.end() ? 0 : others->second.size();
    if (parts[i].empty() || sharing >= fewest) continue;
    std::tie(chosen, key, fewest) = std::tuple(&place, parts[i], sharing);
  }
  chosen->patterns[std::string(key)].push_back(patterns_.size());
  chosen->lengths.insert(key.size());
  patterns_.emplace_back(std::move(pattern), number);
}

std::vector<std::size_t> PatternIndex::matching(std::string_view name) const {
  constexpr std::size_t kFewPatterns = 8;
  constexpr std::size_t kLongestIndexed = 256;
  std::vector<std::size_t> found;
  const auto try_pattern = [&](std::size_t place) {
    if (matches(patterns_[place].first, name)) found.push_back(patterns_[place].second);
  };
  if (patterns_.size() <= kFewPatterns || name.size() > kLongestIndexed) {
    for (std::size_t place = 0; place < patterns_.size(); ++place) try_pattern(place);
    return found;
  }
  const auto try_part = [&](const Parts& parts, std::size_t at, std::size_t length) {
    if (length > name.size()) return;
    if (const auto some = parts.patterns.find(name.substr(at, length)); some != parts.patterns.end())
      std::ranges::for_each(some->second, try_pattern);
  };
  for (const std::size_t length : starts_.lengths) try_part(starts_, 0, length);
  for (const std::size_t length : ends_.lengths) try_part(ends_, name.size() - length, length);
  for (const std::size_t length : middles_.lengths) {
    for (std::size_t at = 0; at + length <= name.size(); ++at) try_part(middles_, at, length);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

void NameIndex::add(std::string name) {
  const std::size_t number = names_.size();
  if (is_pattern(name)) {
    patterns_.add(name, number);
    loose_patterns_.add(loose_name(name), number);
  } else {
    exact_.emplace(name, number);
    loose_.emplace(loose_name(name), number);
  }
  names_.push_back(std::move(name));
}

std::optional<std::size_t> NameIndex::exact(std::string_view tool) const {
  if (exact_.empty()) return std::nullopt;
  const auto found = exact_.find(tool);
  return found == exact_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::size_t> NameIndex::near_miss(std::string_view tool) const {
  if (names_.empty()) return std::nullopt;
  const std::string loose = loose_name(tool);
  for (auto [each, end] = loose_.equal_range(loose); each != end; ++each) {
    if (names_[each->second] != tool) return each->second;
  }
  for (const std::size_t number : loose_patterns_.matching(loose)) {
    if (!matches(names_[number], tool)) return number;
  }
  return std::nullopt;
}

}  // namespace callgate::policy
