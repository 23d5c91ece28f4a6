#include "callgate/router/search.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/json/tree.h"

namespace callgate::router {
namespace {

/// A search reads only this many words of its query, and this many bytes of any text.
constexpr std::size_t kMostWords = 32;
constexpr std::size_t kLongestText = 4096;

/// The words of a text in folded case, each between spaces. `listIssues` and `list_issues` have two.
std::string spaced(std::string_view text) {
  std::string words = " ";
  char last = ' ';
  for (const char c : text.substr(0, kLongestText)) {
    const char lower = text::lower(c);
    const bool is_in_word =
        (lower >= 'a' && lower <= 'z') || text::is_digit(c) || static_cast<unsigned char>(c) >= 0x80;
    if ((!is_in_word || (lower != c && last >= 'a' && last <= 'z')) && !words.ends_with(' ')) words += ' ';
    if (is_in_word) words += c;
    last = c;
  }
  return text::fold_case(words + " ");
}

/// What to look for, so that `issues` finds `issue` and `repo` finds `repository`.
std::string pattern_for(std::string_view word) {
  constexpr std::size_t kShortestStem = 3;
  // Some scripts have no spaces between words.
  if (static_cast<unsigned char>(word.front()) >= 0x80) return std::string(word);
  if (word.size() < kShortestStem) return fmt::format(" {} ", word);
  for (const std::string_view ending : {"ies", "ing", "es", "s", "y"}) {
    if (word.ends_with(ending) && word.size() >= ending.size() + kShortestStem)
      return fmt::format(" {}", word.substr(0, word.size() - ending.size()));
  }
  return fmt::format(" {}", word);
}

struct Candidate {
  std::string_view definition;
  std::string name;
  std::string description;
  double score = 0;

  [[nodiscard]] double weight_of(std::string_view pattern) const {
    constexpr double kInName = 3;
    return (text::contains(name, pattern) ? kInName : 0) + (text::contains(description, pattern) ? 1 : 0);
  }
};

Candidate candidate_of(std::string_view tool) {
  const auto text_at = [tool](std::string_view key) { return json::unquote(json::find_span(tool, {key})); };
  // A word such as GitHub is found both whole and in parts.
  const auto both_ways = [](const std::string& text) { return spaced(text) + spaced(text::lower(text)); };
  return {tool, both_ways(text_at("name")), both_ways(text_at("title") + " " + text_at("description"))};
}

}  // namespace

std::string search_tools(std::span<const std::string> servers) {
  constexpr std::size_t kMostNamed = 50;
  const json::Tree find{
      {"name", kFindTools},
      {"description", fmt::format("Searches the tools of these servers: {}{}. Returns the best matches with "
                                  "their input schemas. Run one with {}.",
                                  text::join(servers.first(std::min(servers.size(), kMostNamed)), ", "),
                                  servers.size() > kMostNamed ? " and more" : "", kCallTool)},
      {"inputSchema",
       {{"type", "object"},
        {"properties",
         {{"query",
           {{"type", "string"},
            {"description", "A few words for what the tool should do, such as: create issue"}}},
          {"limit",
           {{"type", "integer"}, {"minimum", 1}, {"maximum", kMostFound}, {"default", kUsualFound}}}}},
        {"required", {"query"}}}},
      {"annotations", {{"readOnlyHint", true}, {"openWorldHint", false}}}};
  const json::Tree call{{"name", kCallTool},
                        {"description", fmt::format("Runs a tool that {} has returned.", kFindTools)},
                        {"inputSchema",
                         {{"type", "object"},
                          {"properties",
                           {{"name", {{"type", "string"}, {"description", "The tool's full name"}}},
                            {"arguments",
                             {{"type", "object"},
                              {"description", "What its input schema asks for"},
                              {"additionalProperties", true}}}}},
                          {"required", {"name"}}}}};
  return json::dump({{"tools", json::Tree::array({find, call})}});
}

std::vector<std::string_view> search(std::span<const std::string_view> tools, std::string_view query) {
  const std::string wanted = spaced(query);
  auto words = text::split(text::trim(wanted), ' ');
  std::erase_if(words, [](std::string_view word) {
    return text::is_among(
        word, {"",   "a",  "an", "and", "are", "can", "do",   "for", "from", "how", "i",    "in",   "is",
               "it", "me", "my", "of",  "on",  "or",  "that", "the", "this", "to",  "tool", "what", "with"});
  });
  if (words.empty()) return {tools.begin(), tools.end()};
  words.resize(std::min(words.size(), kMostWords));

  std::vector<Candidate> candidates;
  std::ranges::transform(tools, std::back_inserter(candidates), candidate_of);
  for (const auto word : words) {
    const std::string pattern = pattern_for(word);
    const auto having =
        std::ranges::count_if(candidates, [&](const Candidate& each) { return each.weight_of(pattern) > 0; });
    // A word that few tools have says more.
    const double rarity =
        std::log1p(static_cast<double>(candidates.size()) / static_cast<double>(having + 1));
    for (Candidate& each : candidates) each.score += rarity * each.weight_of(pattern);
  }
  std::erase_if(candidates, [](const Candidate& each) { return each.score == 0; });
  // Of equals, the shorter name has less that was not asked for.
  std::ranges::sort(candidates, {}, [](const Candidate& each) {
    return std::tuple(-each.score, each.name.size(), each.definition);
  });
  std::vector<std::string_view> found;
  std::ranges::transform(candidates, std::back_inserter(found), &Candidate::definition);
  return found;
}

}  // namespace callgate::router
