#include "verbs.h"

#include <algorithm>
#include <span>
#include <vector>

#include "callgate/base/text.h"

namespace callgate::catalog {
namespace {

bool is_conjunction(std::string_view word) {
  return word == "and" || word == "or" || word == "then";
}

/// In a name, a plural is a noun.
Verb verb_in_name(const std::string& word) {
  const bool is_plural = word.size() > 3 && word.ends_with('s') && !word.ends_with("ss");
  return is_plural ? Verb() : Verb(word);
}

}  // namespace

Verb verb_of_name(const Words& words) {
  std::vector<Verb> verbs;
  Verb joined;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const Verb verb = verb_in_name(words[i]);
    if (verb.category == Category::other) continue;
    if (!verbs.empty() && is_conjunction(words[i - 1]) && verb.category > joined.category) joined = verb;
    verbs.push_back(verb);
  }
  if (verbs.empty()) return {};
  Verb chosen = verbs.front();
  const auto firm = std::ranges::find_if(verbs, [](const Verb& verb) { return !verb.is_weak; });
  // `list` at the start is a verb, as in list_deploy_keys.
  const bool leads = chosen.category == Category::read && words.front() == chosen.word;
  if (chosen.is_weak && firm != verbs.end() && (!leads || firm->word == words.back())) chosen = *firm;
  if (chosen.is_weak && chosen.changes() && verbs.back().word == words.back() &&
      verbs.back().category > chosen.category && verbs.size() == 2 && words.front() != chosen.word)
    chosen = verbs.back();
  // As in compute_instances_stop, where the first word names a service.
  const bool may_name_service = chosen.category == Category::read && !is_word_of("plain", chosen.word);
  const Verb& last = verbs.back();
  if (may_name_service && last.changes() && !last.is_weak && last.word == words.back()) chosen = last;
  if (joined.changes() && joined.category > chosen.category) chosen = joined;
  // What destroys does so wherever it stands, unless something reads it.
  for (const Verb& verb : verbs) {
    if ((chosen.changes() || may_name_service) && verb.category == Category::destructive && !verb.is_weak)
      chosen = verb;
  }
  return chosen;
}

Words first_sentence(std::string_view description) {
  constexpr std::size_t kLongest = 300;
  std::string_view rest = text::trim(description);
  while (rest.starts_with('[') && text::contains(rest, "]"))
    rest = text::trim(rest.substr(rest.find(']') + 1));
  rest = rest.substr(0, std::min({rest.find(". "), rest.find('\n'), kLongest}));
  return split_words(rest);
}

Verb verb_of_sentence(const Words& words) {
  constexpr std::size_t kLongestLead = 6;
  std::size_t at = 0;
  while (at < std::min(words.size(), kLongestLead) &&
         (is_word_of("filler", words[at]) ||
          (words[at].ends_with("ly") && verb_category(words[at]) == Category::other)))
    ++at;
  // As in "The set of permissions".
  if (at == words.size() || (at > 0 && (words[at - 1] == "the" || words[at - 1] == "a"))) return {};
  Verb chosen(words[at]);
  const bool is_third_person = chosen.word.ends_with('s');
  if (is_word_of("tells", words[at])) chosen.category = Category::read;
  // As in "Performs a keyword search", where the verb says nothing.
  if (text::is_among(chosen.word, {"perform", "performs", "run", "runs", "execute", "executes"})) {
    const auto object = std::span(words).subspan(at + 1).first(std::min(kLongestLead, words.size() - at - 1));
    const auto noun = std::ranges::find_if(object, [](const std::string& word) {
      return text::is_among(word, {"search", "searches", "lookup"}) || is_conjunction(word) ||
             is_word_of("code", word) || text::is_among(word, {"to", "for", "on", "in", "of"});
    });
    if (noun != object.end() && (noun->starts_with("search") || *noun == "lookup")) chosen = Verb(*noun);
  }
  if (chosen.category == Category::other) return {};
  bool follows_verb = true;
  for (++at; at < words.size(); ++at) {
    if (is_conjunction(words[at]) || (at > 1 && words[at] == "drop" && words[at - 2] == "drag")) continue;
    const Verb verb(words[at]);
    const bool is_joined = is_conjunction(words[at - 1]) || words[at - 1] == "optionally";
    // Further on, a list of nouns is likelier than a second thing that it does.
    const bool counts =
        is_joined && (follows_verb || (!verb.is_weak && words[at].ends_with('s') == is_third_person));
    if (counts && verb.changes() && verb.category > chosen.category) chosen = verb;
    follows_verb = follows_verb && is_joined && verb.category != Category::other;
  }
  return chosen;
}

}  // namespace callgate::catalog
