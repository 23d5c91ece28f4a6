#include "drafted_policies.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "callgate/base/unicode.h"
#include "callgate/config/readers.h"
#include "callgate/insight/dry_run.h"
#include "callgate/json/owned.h"
#include "output.h"

namespace callgate::cli {
namespace {

/// A policy that names tools, and none that this server has, is another's of the same name.
bool is_for_another(const policy::Policy& policy, const catalog::Record& record) {
  const policy::File& file = policy.files.front();
  return file.listed.size() > 0 && !record.tools.empty() &&
         std::ranges::none_of(record.tools, [&file](const catalog::Tool& tool) {
           return file.listed.exact(tool.name) || file.hidden.exact(tool.name) ||
                  !file.listed.patterns(tool.name).empty();
         });
}

/// A draft quotes its server, which may quote what it was given.
std::string draft_without_secrets(const catalog::Record& record, const desktop::Server& server) {
  constexpr std::size_t kShortestSecret = 8;
  std::string draft = draft_policy(record);
  for (const auto& [name, value] : server.given) {
    const std::string secret = value.substr(value.rfind(' ') + 1);
    if (config::looks_like_credential(name) && secret.size() >= kShortestSecret)
      boost::replace_all(draft, secret, "[masked]");
  }
  return draft;
}

}  // namespace

DraftedPolicies::Choice DraftedPolicies::choose(const catalog::Record& record,
                                                const desktop::Server& server) {
  constexpr std::size_t kLongestName = 60;
  const std::string name =
      text::excerpt(text::printable(record.label.empty() ? "server" : record.label), kLongestName);
  for (int number = 1;; ++number) {
    Choice choice{number == 1 ? name : fmt::format("{}-{}", name, number)};
    choice.path = fmt::format("{}/{}.yaml", folder_, percent_encode(choice.name));
    config::PolicyPtr& known = chosen_[choice.path];
    config::Files files;
    if (!known && std::filesystem::exists(choice.path))
      known = config::load_policy_or_throw(choice.path, files);
    if (known && is_for_another(*known, record)) continue;
    if (!known) {
      choice.draft = draft_without_secrets(record, server);
      const policy::Loaded loaded = policy::load(choice.path, choice.draft);
      if (!loaded.policy) config::show_or_throw(loaded.diagnostics, "its draft");
      known = loaded.policy;
    }
    choice.policy = known;
    return choice;
  }
}

void DraftedPolicies::write(const Choice& choice) const {
  if (choice.draft.empty()) return;
  os::make_private_folder(folder_);
  os::create_once(choice.path, choice.draft);
}

std::string describe_treatment(const policy::Policy& policy, const catalog::Record& record) {
  const json::Owned no_arguments = json::parse("{}");
  std::map<std::string_view, std::vector<std::string>> names;
  for (const catalog::Tool& tool : record.tools) {
    const auto refusal = insight::DryRun(policy)
                             .run({.tool = tool.name, .args = no_arguments.value(), .time = wall_clock()})
                             .refusal;
    std::string_view treatment = "allowed";
    if (refusal && refusal->outcome() == "pending") treatment = "asked";
    if (refusal && refusal->code == policy::Code::denied) treatment = "refused";
    if (!policy::is_visible(policy, tool.name, {})) treatment = "hidden";
    names[treatment].push_back(catalog::shown(tool.name, 60));
  }
  constexpr std::size_t kMostNamed = 12;
  std::string lines;
  for (auto& [treatment, tools] : names) {
    const std::size_t count =
        std::exchange(
            tools,
            {tools.begin(), tools.begin() + static_cast<std::ptrdiff_t>(std::min(tools.size(), kMostNamed))})
            .size();
    lines += fmt::format("    {} {}: {}{}\n", count_of(count, "tool"), treatment, fmt::join(tools, ", "),
                         count > kMostNamed ? ", …" : "");
  }
  return lines;
}

}  // namespace callgate::cli
