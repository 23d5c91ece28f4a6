#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/json/value.h"

namespace callgate::policy {

/// Where a condition finds its value.
struct Path {
  enum class Root : std::uint8_t {
    args,
    caller_name,
    caller_roles,
    caller_claims,
    caller_marks,
    tool_name,
    hour,
    weekday,
    counter
  };
  struct Step {
    enum class Kind : std::uint8_t { key, index, each, any_depth };
    Kind kind = Kind::key;
    std::string key;
    std::size_t index = 0;
  };

  Root root = Root::args;
  std::vector<Step> steps;
  /// In one spelling for each meaning.
  std::string text;

  /// Whether it may lead to several places.
  [[nodiscard]] bool ranges() const {
    return std::ranges::any_of(steps, [](const Step& step) { return step.kind >= Step::Kind::each; });
  }

  [[nodiscard]] bool ends_in_leaves() const {
    return !steps.empty() && steps.back().kind == Step::Kind::any_depth;
  }

  /// Nothing, with the cause and remedy in `mistake`, if `written` is not a path.
  static std::optional<Path> parse(std::string_view written, std::string& mistake);
};

inline constexpr std::array<std::string_view, 7> kWeekdays{"mon", "tue", "wed", "thu", "fri", "sat", "sun"};

/// One place that a path leads to.
struct Found {
  /// A path that ends in `**` leads to each string, number and boolean, and to the keys of objects within its
  /// start.
  enum class Reach : std::uint8_t { named, leaf, key };

  json::Value value;
  /// Why the place cannot be told for certain; else empty.
  std::string_view doubt;
  /// It lies within a list that `[*]` ranged over.
  bool ranged = false;
  Reach reach = Reach::named;

  [[nodiscard]] bool is_absent() const { return !value.given() && !ranged && doubt.empty(); }
};

/// Visits each place that `path` leads to from its root's value, until `visit` returns false.
void walk(const Path& path, json::Value root, const std::function<bool(const Found&)>& visit);

}  // namespace callgate::policy
