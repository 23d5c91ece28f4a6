#include "vocabulary.h"

#include <array>
#include <cstddef>
#include <map>
#include <set>
#include <utility>

#include "callgate/base/text.h"
#include "vocabulary_text.h"

namespace callgate::catalog {
namespace {

using Lists = std::map<std::string_view, std::set<std::string_view>>;

Lists read_vocabulary() {
  Lists lists;
  std::string_view current;
  for (auto line : text::split(kVocabularyText, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    if (!line.starts_with(' ')) {
      current = line.substr(0, line.find(':'));
      line.remove_prefix(current.size() + 1);
    }
    for (const auto word : text::split(text::trim(line), ' ')) lists[current].insert(word);
  }
  return lists;
}

}  // namespace

Words split_words(std::string_view text) {
  Words words(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool is_letter = text::is_letter(c);
    // As in getURL and in URLParser, but not in URLs.
    const bool ends_capitals = i > 0 && text::is_upper(text[i - 1]) && i + 2 < text.size() &&
                               text::is_lower(text[i + 1]) && text::is_lower(text[i + 2]);
    const bool begins_word = text::is_upper(c) && i > 0 && (text::is_lower(text[i - 1]) || ends_capitals);
    if ((!is_letter || begins_word) && !words.back().empty()) words.emplace_back();
    if (is_letter) words.back() += text::lower(c);
    if (c == ',' || c == '/' || c == '&') words.insert(words.end() - 1, "and");
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool is_word_of(std::string_view list, std::string_view word) {
  static const Lists kLists = read_vocabulary();
  const auto& known = kLists.at(list);
  if (known.contains(word)) return true;
  if (word.size() < 4 || !word.ends_with('s')) return false;
  return known.contains(word.substr(0, word.size() - 1)) ||
         (word.ends_with("es") && known.contains(word.substr(0, word.size() - 2))) ||
         (word.ends_with("ies") && known.contains(std::string(word.substr(0, word.size() - 3)) + "y"));
}

std::string_view first_word_of(std::string_view list, const Words& words) {
  const auto found =
      std::ranges::find_if(words, [list](const std::string& word) { return is_word_of(list, word); });
  return found == words.end() ? std::string_view() : *found;
}

Category verb_category(std::string_view word) {
  constexpr std::array<std::pair<std::string_view, Category>, 5> kVerbs{{{"destroy", Category::destructive},
                                                                         {"pay", Category::financial},
                                                                         {"execute", Category::execute},
                                                                         {"write", Category::write},
                                                                         {"read", Category::read}}};
  for (const auto& [list, category] : kVerbs) {
    if (is_word_of(list, word)) return category;
  }
  return Category::other;
}

}  // namespace callgate::catalog
