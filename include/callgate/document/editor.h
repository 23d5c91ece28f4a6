#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/document/node.h"

namespace callgate::document {

/// Makes small changes to the text of a YAML or JSON file, and leaves its comments and other lines be.
///
/// Each change is checked by reading the text again. If it does not say exactly what was meant,
/// std::runtime_error is thrown. A value that aliases share is first written out once more, so that it
/// changes in one place.
class Editor {
 public:
  /// From the root, the number of each entry or item on the way to a map or list.
  using Trail = std::vector<std::size_t>;

  /// Changes are limited because each one reads the whole text again.
  static constexpr std::size_t kMostChanges = 24;

  /// `text` is as decode() gives it.
  Editor(std::string file, std::string text, std::size_t most_changes = kMostChanges);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Valid until the next change.
  [[nodiscard]] const Node& at(const Trail& trail) const;

  /// The way to a map's entry. A keyword may be in any letter case.
  [[nodiscard]] std::optional<Trail> find(const Trail& map, std::string_view key,
                                          bool is_keyword = true) const;

  /// Values are JSON text. An omitted value counts as an empty map or list.
  void set(const Trail& map, const std::string& key, std::string_view value);
  void insert(const Trail& list, std::size_t number, std::string_view value);
  void remove(const Trail& container, std::size_t number);

 private:
  /// Takes out `removed` children at `number`, and puts in `value` unless that is null. A list's have no key.
  struct Change {
    std::size_t number;
    std::size_t removed;
    const std::string* key;
    NodePtr value;
  };

  void unshare(const Trail& trail);
  void apply(Trail trail, Change change);
  void adopt(std::string text, const Node& meant);

  std::string file_;
  std::string text_;
  NodePtr root_;
  std::size_t changes_left_;
};

}  // namespace callgate::document
