#include "draft_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/text.h"
#include "callgate/json/spans.h"

namespace callgate::catalog {
namespace {

using Holds = Parameter::Holds;

constexpr std::string_view kIfMarked = "path: caller.marks, op: contains, value: untrusted";

/// The tool's parameters that hold this, as a list of paths; or empty.
std::string paths_of(const Tool& tool, Holds holds) {
  std::vector<std::string> paths;
  for (const Parameter& parameter : tool.parameters) {
    if (parameter.holds != holds) continue;
    const bool is_plain =
        parameter.name.find_first_not_of(
            "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == std::string::npos;
    const std::string path =
        (is_plain ? "args." + parameter.name : fmt::format("args[{}]", json::quote(parameter.name))) +
        (holds == Holds::path && parameter.type == "array" ? "[*]" : "");
    paths.push_back(path.back() == ']' ? json::quote(path) : path);
  }
  return paths.empty() ? "" : fmt::format("[{}]", fmt::join(paths, ", "));
}

}  // namespace

std::string draft_rules(const Tool& tool) {
  std::string rules;
  const auto ask = [&rules](std::string_view name, std::string_view paths, std::string_view test) {
    if (!paths.empty())
      rules += fmt::format("      - {{name: {}, action: require_approval, when: [{{path: {}, op: {}}}]}}\n",
                           name, paths, test);
  };
  if (const std::string files = paths_of(tool, Holds::path); !files.empty())
    rules += fmt::format(
        "      - {{name: secret file, conditions: [{{path: {}, op: path_not_in, value: secrets}}]}}\n",
        files);

  const bool may_save = std::ranges::any_of(tool.parameters, &Parameter::offers_to_save);
  if (tool.category == Category::write || may_save)
    ask("startup file", paths_of(tool, Holds::path),
        fmt::format("path_in, value: startup}}, {{{}", kIfMarked));

  const bool opens = tool.category == Category::read || tool.category == Category::execute;
  ask(opens ? "made-up link" : "new site", paths_of(tool, Holds::url), opens ? "unseen_link" : "unfamiliar");
  // Without a schema, a link may be in any argument.
  if (opens && tool.parameters.empty() && tool.reads_untrusted &&
      !text::contains(tool.definition, "\"properties\""))
    ask("made-up link", "args", "unseen_link");
  ask("new destination", paths_of(tool, Holds::party), "unfamiliar");
  ask("copied name", paths_of(tool, Holds::member), "from_untrusted");
  const bool only_opens =
      opens && paths_of(tool, Holds::party).empty() && paths_of(tool, Holds::member).empty();
  const std::string sent = tool.leaves_machine && !only_opens ? "args" : paths_of(tool, Holds::typed);
  ask("new address", sent, "unfamiliar_address");
  if (tool.leaves_machine) ask("dictated title", paths_of(tool, Holds::title), "from_untrusted, value: 5");
  if (tool.is_unbounded) {
    ask("after untrusted content", "caller.marks", "contains, value: untrusted");
  } else {
    ask("credential", sent, fmt::format("contains_secret}}, {{{}", kIfMarked));
  }

  std::string lines;
  if (tool.results != provenance::Trust::trusted)
    lines = fmt::format("    results: {}\n",
                        tool.results == provenance::Trust::records ? "records" : "untrusted");
  return rules.empty() ? lines : lines + "    rules:\n" + rules;
}

}  // namespace callgate::catalog
