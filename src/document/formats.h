#pragma once

#include <string>
#include <string_view>

#include "callgate/document/node.h"

namespace callgate::document {

/// Turns byte offsets into places. Linear in all, when offsets mostly come in order.
class Locator {
 public:
  explicit Locator(std::string_view text) : text_(text) {}
  Place at(std::size_t offset);

 private:
  std::string_view text_;
  std::size_t offset_ = 0;
  Place place_;
};

/// Editors allow comments in JSON settings. Blanking them keeps every place.
void blank_comments(std::string& text);

NodePtr parse_yaml(const std::string& text, Report& report);
NodePtr parse_json(std::string text, Report& report);

/// Reports each key that `map` has twice, and keeps the first.
void drop_repeated_keys(Node& map, Report& report);

}  // namespace callgate::document
