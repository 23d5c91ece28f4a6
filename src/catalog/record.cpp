#include "callgate/catalog/record.h"

#include <algorithm>
#include <array>
#include <map>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/writer.h"

namespace callgate::catalog {

void Record::locate(const Url* url) {
  reach = Reach::command;
  if (url == nullptr) return;
  reach = is_loopback_host(url->host) ? Reach::loopback : Reach::network;
  host = url->host;
  has_tls = url->scheme == "https";
}

std::string Record::verified() const {
  if (has_tls) return fmt::format("its certificate is for {}; its name and version are its own word", host);
  return reach == Reach::saved_list ? "nothing: this is a saved list"
                                    : "nothing: its name and version are its own word";
}

std::string Record::authentication() const {
  if (reach == Reach::command) return "none needed: it runs as whoever starts it";
  if (!is_open) return "not known";
  return *is_open ? "none: it lists its tools to anybody" : "required";
}

int Record::score() const {
  constexpr std::array kForFinding{3, 10, 20, 55};
  constexpr std::array kForCategory{5, 0, 5, 10, 10, 10};
  std::map<std::string_view, int> costs;
  for (const Finding& finding : findings)
    costs[finding.kind] =
        std::max(costs[finding.kind], kForFinding.at(static_cast<std::size_t>(finding.severity)));
  for (const Tool& tool : tools)
    costs[to_string(tool.category)] = kForCategory.at(static_cast<std::size_t>(tool.category));
  int left = 100;
  for (const auto& [what, cost] : costs) left -= cost;
  return std::max(left, 0);
}

char Record::grade() const {
  const int points = score();
  for (const auto& [least, letter] : {std::pair{90, 'A'}, {80, 'B'}, {65, 'C'}, {50, 'D'}}) {
    if (points >= least) return letter;
  }
  return 'F';
}

std::size_t estimate_tokens(const Tool& tool) {
  constexpr std::size_t kBytesAToken = 4;
  return (json::restyle(tool.definition, json::Layout::one_line).size() + kBytesAToken - 1) / kBytesAToken;
}

std::size_t Record::tokens_before() const {
  std::size_t tokens = 0;
  for (const Tool& tool : tools) tokens += estimate_tokens(tool);
  return tokens;
}

std::string shown(std::string_view text, std::size_t limit) {
  std::string spaced;
  for (const char c : text::excerpt(text::trim(text), limit)) {
    if (!text::is_space(c) || !spaced.ends_with(' ')) spaced += text::is_space(c) ? ' ' : c;
  }
  std::string plain;
  for (std::string_view rest = spaced; !rest.empty();) {
    const auto next = text::first_character(rest);
    const bool is_hidden = !next.valid || next.code == 0xFFFE || next.code == 0xFFFF ||
                           (next.code != ' ' && text::is_unseen(next.code));
    plain += is_hidden ? fmt::format("<U+{:04X}>", static_cast<std::uint32_t>(next.code))
                       : rest.substr(0, next.size);
    rest.remove_prefix(next.size);
  }
  return plain;
}

std::vector<std::pair<std::string_view, std::string>> summary_of(const Record& record) {
  std::vector<std::string> counts;
  for (const Category category : {Category::read, Category::write, Category::execute, Category::destructive,
                                  Category::financial, Category::other}) {
    const auto count = std::ranges::count(record.tools, category, &Tool::category);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, to_string(category)));
  }
  const std::string stated =
      record.name.empty()
          ? "nothing"
          : shown(fmt::format("{} {}, speaking {}", record.name, record.version, record.revision), 200);
  return {{"Says it is", stated},
          {"Verified", record.verified()},
          {"Authentication", record.authentication()},
          {"Capabilities",
           record.capabilities.empty() ? "not known" : shown(text::join(record.capabilities, ", "), 200)},
          {"Tools", counts.empty() ? "none" : text::join(counts, ", ")},
          {"Tokens",
           fmt::format("about {}, and {} behind the policy", record.tokens_before(), record.tokens_after)},
          {"Grade", fmt::format("{} ({} of 100)", record.grade(), record.score())}};
}

}  // namespace callgate::catalog
