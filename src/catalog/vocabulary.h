#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "callgate/catalog/tool.h"

namespace callgate::catalog {

using Words = std::vector<std::string>;

/// In lower case, split at punctuation and where case changes. A comma or slash is the word `and`.
Words split_words(std::string_view text);
/// Whether vocabulary.txt has the word, or its singular, under `list`.
bool is_word_of(std::string_view list, std::string_view word);
/// The first that it has there, or an empty view.
std::string_view first_word_of(std::string_view list, const Words& words);
inline bool has_word(std::string_view list, const Words& words) {
  return !first_word_of(list, words).empty();
}

/// What the word does as a verb; `other` if it is none.
Category verb_category(std::string_view word);

}  // namespace callgate::catalog
