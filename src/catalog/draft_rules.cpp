#include "draft_rules.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "callgate/base/text.h"
#include "callgate/json/spans.h"

namespace callgate::catalog {
namespace {

using Holds = Parameter::Holds;
using Conditions = std::vector<std::string>;

constexpr const char* kIfMarked = "{path: caller.marks, op: contains, value: untrusted}";

std::string path_of(const Parameter& parameter) {
  const bool is_plain =
      parameter.name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") ==
      std::string::npos;
  const std::string path =
      (is_plain ? "args." + parameter.name : fmt::format("args[{}]", json::quote(parameter.name))) +
      (parameter.holds == Holds::path && parameter.type == "array" ? "[*]" : "");
  return path.back() == ']' ? json::quote(path) : path;
}

/// The tool's parameters that hold this, as a list of paths; or empty.
std::string paths_of(const Tool& tool, Holds holds) {
  std::vector<std::string> paths;
  for (const Parameter& parameter : tool.parameters) {
    if (parameter.holds == holds) paths.push_back(path_of(parameter));
  }
  return paths.empty() ? "" : fmt::format("[{}]", fmt::join(paths, ", "));
}

/// Empty if `paths` is.
std::string condition(std::string_view paths, std::string_view test) {
  return paths.empty() ? "" : fmt::format("{{path: {}, op: {}}}", paths, test);
}

/// A rule that asks a person. Empty if any of its conditions is.
std::string question(std::string_view name, const Conditions& when) {
  if (when.empty() || text::is_among("", when)) return {};
  return fmt::format("      - {{name: {}, action: require_approval, when: [{}]}}\n", name,
                     fmt::join(when, ", "));
}

std::string rules_on_files(const Tool& tool) {
  const std::string files = paths_of(tool, Holds::path);
  if (files.empty()) return {};
  const bool writes =
      tool.category == Category::write || std::ranges::any_of(tool.parameters, &Parameter::offers_to_save);
  return fmt::format("      - {{name: secret file, conditions: [{}]}}\n",
                     condition(files, "path_not_in, value: secrets")) +
         (writes ? question("startup file", {condition(files, "path_in, value: startup"), kIfMarked}) : "");
}

bool opens_links(const Tool& tool) {
  return tool.category == Category::read || tool.category == Category::execute;
}

std::string rules_on_links(const Tool& tool) {
  const std::string links = paths_of(tool, Holds::url);
  if (!opens_links(tool)) return question("new site", {condition(links, "unfamiliar")});
  // Without a schema, a link may be in any argument.
  const bool is_unknown =
      tool.parameters.empty() && tool.reads_untrusted && !text::contains(tool.definition, "\"properties\"");
  return question("made-up link", {condition(is_unknown ? "args" : links, "unseen_link")}) +
         question("new site",
                  {condition(paths_of(tool, Holds::payload), "exists"), condition(links, "unfamiliar")});
}

/// What is shared with nobody by name may be shared with everybody.
std::string rule_on_no_destination(const Tool& tool) {
  Conditions when{kIfMarked};
  for (const Parameter& parameter : tool.parameters) {
    if (parameter.holds != Holds::party && parameter.holds != Holds::member && parameter.holds != Holds::url)
      continue;
    if (parameter.is_required) return {};
    when.push_back(condition(path_of(parameter), "exists, value: false"));
  }
  return question("no destination", when);
}

std::string rules_on_sending(const Tool& tool) {
  const std::string parties = paths_of(tool, Holds::party);
  const std::string members = paths_of(tool, Holds::member);
  const bool only_opens = opens_links(tool) && parties.empty() && members.empty();
  const std::string sent = tool.leaves_machine && !only_opens ? "args" : paths_of(tool, Holds::typed);
  std::string rules = question("new destination", {condition(parties, "unfamiliar")}) +
                      question("copied name", {condition(members, "from_untrusted")}) +
                      question("new address", {condition(sent, "unfamiliar_address")});
  if (tool.leaves_machine)
    rules +=
        question("dictated title", {condition(paths_of(tool, Holds::title), "from_untrusted, value: 5")});
  if (tool.is_unbounded) return rules + question("after untrusted content", {kIfMarked});
  if (tool.sends) rules += rule_on_no_destination(tool);
  const std::string is_public =
      condition(paths_of(tool, Holds::audience), "regex, value: '(?i)any|public|every|domain|world'");
  return rules + question("made public", {is_public, kIfMarked}) +
         question("credential", {condition(sent, "contains_secret"), kIfMarked});
}

}  // namespace

std::string draft_rules(const Tool& tool) {
  const std::string rules = rules_on_files(tool) + rules_on_links(tool) + rules_on_sending(tool);
  std::string lines;
  if (tool.results != provenance::Trust::trusted)
    lines = fmt::format("    results: {}\n",
                        tool.results == provenance::Trust::records ? "records" : "untrusted");
  return rules.empty() ? lines : lines + "    rules:\n" + rules;
}

}  // namespace callgate::catalog
