#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "callgate/base/text.h"

namespace callgate::policy {

/// Finds the few patterns that a name might match, by one fixed part of each.
class PatternIndex {
 public:
  void add(std::string pattern, std::size_t number);
  /// The numbers of those that match, in order.
  [[nodiscard]] std::vector<std::size_t> matching(std::string_view name) const;

 private:
  /// The patterns whose chosen part is at the start, at the end, or in between.
  struct Parts {
    std::unordered_map<std::string, std::vector<std::size_t>, text::Hash, std::equal_to<>> patterns;
    std::set<std::size_t> lengths;
  };

  std::vector<std::pair<std::string, std::size_t>> patterns_;
  Parts starts_;
  Parts ends_;
  Parts middles_;
};

/// Names and patterns, numbered as they are added. Finding a tool takes no longer with more of them.
class NameIndex {
 public:
  void add(std::string name);

  [[nodiscard]] const std::string& name(std::size_t number) const { return names_.at(number); }
  [[nodiscard]] std::size_t size() const { return names_.size(); }

  /// The plain name that equals `tool`.
  [[nodiscard]] std::optional<std::size_t> exact(std::string_view tool) const;
  /// The patterns that match `tool`, in order.
  [[nodiscard]] std::vector<std::size_t> patterns(std::string_view tool) const {
    return patterns_.matching(tool);
  }
  /// A name or pattern that `tool` meets only when letter case and surrounding white space are ignored.
  [[nodiscard]] std::optional<std::size_t> near_miss(std::string_view tool) const;

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t, text::Hash, std::equal_to<>> exact_;
  std::unordered_multimap<std::string, std::size_t> loose_;
  PatternIndex patterns_;
  PatternIndex loose_patterns_;
};

}  // namespace callgate::policy
