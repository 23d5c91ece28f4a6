#include "callgate/policy/name_index.h"

#include "callgate/policy/pattern.h"

namespace callgate::policy {

void NameIndex::add(std::string name) {
  const std::size_t number = names_.size();
  if (is_pattern(name)) {
    patterns_.push_back({number, loose_name(name)});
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

std::vector<std::size_t> NameIndex::patterns(std::string_view tool) const {
  std::vector<std::size_t> found;
  for (const Pattern& pattern : patterns_) {
    if (matches(names_[pattern.number], tool)) found.push_back(pattern.number);
  }
  return found;
}

std::optional<std::size_t> NameIndex::near_miss(std::string_view tool) const {
  if (names_.empty()) return std::nullopt;
  const std::string loose = loose_name(tool);
  for (auto [each, end] = loose_.equal_range(loose); each != end; ++each) {
    if (names_[each->second] != tool) return each->second;
  }
  for (const Pattern& pattern : patterns_) {
    if (matches(pattern.loose, loose) && !matches(names_[pattern.number], tool)) return pattern.number;
  }
  return std::nullopt;
}

}  // namespace callgate::policy
