#pragma once

#include <string>
#include <string_view>

#include "vocabulary.h"

/// Finding the word that says what a tool does.
namespace callgate::catalog {

struct Verb {
  std::string word;
  Category category = Category::other;
  /// It may be a noun.
  bool is_weak = false;

  Verb() = default;
  explicit Verb(const std::string& given)
      : word(given), category(verb_category(given)), is_weak(is_word_of("also_noun", given)) {}
  [[nodiscard]] bool changes() const { return category > Category::read; }
};

/// Names put their verb first, or else last, after what it acts on.
Verb verb_of_name(const Words& words);

Words first_sentence(std::string_view description);

/// The verb that it opens with, or a graver one that is joined to that.
Verb verb_of_sentence(const Words& words);

}  // namespace callgate::catalog
