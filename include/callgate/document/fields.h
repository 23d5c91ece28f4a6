#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/document/node.h"

/// Typed reading of a tree. Each function reports what is wrong and returns nothing, so that loading goes on.
/// `what` names the value in messages.
namespace callgate::document {

using Words = std::span<const std::string_view>;

/// A map whose keys are keywords, in any letter case. Every other key is a mistake.
class Fields {
 public:
  /// No value counts as an empty map.
  Fields(const Node& node, std::string_view what, Words keys, Report& report);

  [[nodiscard]] const Entry* entry(std::string_view key) const;
  [[nodiscard]] const Node* find(std::string_view key) const;
  /// Like find(), and reports the key's absence.
  [[nodiscard]] const Node* require(std::string_view key) const;
  /// Whether the key is given as `true`. A value that is not a boolean is reported.
  [[nodiscard]] bool flag(std::string_view key) const;

 private:
  Place place_;
  std::string what_;
  Report& report_;
  bool is_valid_ = true;
  std::vector<std::pair<std::string_view, const Entry*>> found_;
};

/// The node for a message: `"deny"`, "a list", "a map" or "nothing".
std::string describe(const Node& node);

/// `did you mean "x"?` if one of `words` is near, else the choices.
std::string suggest(std::string_view word, Words words);

std::optional<std::string> read_text(const Node& node, std::string_view what, Report& report);
std::optional<bool> read_boolean(const Node& node, std::string_view what, Report& report);
/// The index of the word, in any letter case.
std::optional<std::size_t> read_keyword(const Node& node, std::string_view what, Words words, Report& report);
/// No value counts as an empty list.
std::span<const NodePtr> read_list(const Node& node, std::string_view what, Report& report);
/// A list's items, or a lone scalar.
std::vector<const Node*> read_one_or_more(const Node& node, std::string_view what, Report& report);

}  // namespace callgate::document
