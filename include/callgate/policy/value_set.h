#pragma once

#include <string>
#include <unordered_map>

#include "callgate/json/value.h"
#include "callgate/policy/truth.h"

namespace callgate::policy {

/// The value of `in`. Finding a scalar takes no longer in a longer list, as `[*]` may ask a million times.
class ValueSet {
 public:
  ValueSet() = default;
  /// `list` must outlive it.
  ValueSet(json::Value list, bool ignore_case);

  /// A list of several types leaves doubt about a value that is another's look-alike, as "1" is of 1.
  [[nodiscard]] Truth has(json::Value given) const;
  /// Whether it has any value of that type, or of the type that a string looks like.
  [[nodiscard]] bool has_any_like(json::Value given) const;

 private:
  std::unordered_multimap<std::string, json::Value> values_;
  unsigned types_ = 0;
  /// The types that the list's strings look like.
  unsigned quoted_types_ = 0;
  bool ignore_case_ = false;
};

}  // namespace callgate::policy
