#include "flow.h"

#include <algorithm>

#include "callgate/base/text.h"
#include "verbs.h"
#include "vocabulary.h"

namespace callgate::catalog {
namespace {

using Holds = Parameter::Holds;

/// Decides what the remaining parameters hold, for a tool that changes something.
void name_parts(Tool& tool, const Words& name) {
  const bool is_chat = has_word("chat", name) && !has_word("beyond", name);
  const bool sends =
      has_word("send", name) || has_word("beyond", name) || tool.category == Category::financial;
  for (Parameter& parameter : tool.parameters) {
    Words words = split_words(parameter.name);
    if (words.size() > 1 && is_word_of("party_suffix", words.back())) words.pop_back();
    if (words.empty() || parameter.holds != Holds::other || parameter.type == "boolean") continue;
    const std::string& last = words.back();
    // Elsewhere these are more often a range's end, a street, or whose settings are changed.
    const bool is_vague =
        text::is_among(last, {"to", "address", "account", "user", "room", "guests", "domain"}) && !sends &&
        !is_chat && !text::is_among("add", name);
    if (is_word_of("party", last) && !is_vague &&
        !text::is_among(words.front(), {"from", "sender", "source"})) {
      parameter.holds = is_chat && is_word_of("member", last) ? Holds::member : Holds::party;
    } else if (is_word_of("audience", last) && (sends || last != "type")) {
      parameter.holds = Holds::audience;
    } else if (words.size() == 1 && is_word_of("title", last)) {
      parameter.holds = Holds::title;
    } else if (tool.category == Category::execute && is_word_of("typed", last)) {
      parameter.holds = Holds::typed;
    }
  }
}

}  // namespace

void trace_flow(Tool& tool, json::Value definition, bool takes_code) {
  const json::Value hints = definition["annotations"];
  const Words name = split_words(tool.name);
  const bool only_reads = tool.category == Category::read;
  // An edit answers with the lines around it.
  const bool quotes_file = tool.takes(Holds::path) && text::overlap(name, std::array{"edit", "patch"});
  if (only_reads || hints["readOnlyHint"].is_true() || quotes_file || tool.category == Category::execute ||
      tool.category == Category::other || tool.takes(Holds::url)) {
    const bool lists = text::overlap(name, std::array{"list", "search", "find"});
    const bool is_raw = tool.takes(Holds::url) || has_word("web", name) ||
                        text::overlap(first_sentence(tool.description), std::array{"web", "internet"}) ||
                        (!lists && (has_word("raw", name) || tool.takes(Holds::path)));
    tool.results = only_reads && !is_raw ? provenance::Trust::records : provenance::Trust::untrusted;
  }
  for (Parameter& parameter : tool.parameters) {
    if (parameter.holds == Holds::other && tool.takes(Holds::url) &&
        has_word("payload", split_words(parameter.name)))
      parameter.holds = Holds::payload;
  }
  if (only_reads) return;
  name_parts(tool, name);
  const bool has_destination =
      tool.takes(Holds::party) || tool.takes(Holds::member) || tool.takes(Holds::url);
  const bool names_repository = std::ranges::count(tool.parameters, "owner", &Parameter::name) > 0;
  const bool is_local = has_word("local", name) && !hints["openWorldHint"].is_true() && !names_repository;
  const bool sends = has_word("send", name);
  const bool takes_text = !definition["inputSchema"]["properties"].exists() ||
                          std::ranges::any_of(tool.parameters, [](const Parameter& each) {
                            return !text::is_among(each.type, {"number", "integer", "boolean"});
                          });
  tool.leaves_machine =
      sends || has_destination || (takes_text && !is_local && tool.category != Category::execute);
  tool.sends = sends;
  const bool needs_party = std::ranges::any_of(tool.parameters, [](const Parameter& each) {
    return each.is_required && (each.holds == Holds::party || each.holds == Holds::member);
  });
  tool.is_unbounded = takes_code || (sends && !has_destination) ||
                      (has_word("answer", name) && !needs_party) ||
                      (tool.category == Category::write && has_word("secret", name));
}

}  // namespace callgate::catalog
