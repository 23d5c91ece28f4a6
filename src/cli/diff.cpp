#include "callgate/diff/diff.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "callgate/base/unicode.h"
#include "callgate/config/files.h"
#include "commands.h"
#include "output.h"

namespace callgate::cli {
namespace {

void print_changes(std::string_view title, std::string_view verb, const std::vector<diff::Change>& changes,
                   bool is_old_stricter) {
  constexpr std::size_t kLongestNames = 200;
  for (const diff::Change& change : changes) {
    print_line(fmt::format("{}: {}", title, text::excerpt(text::join(change.tools, ", "), kLongestNames)));
    print_line(fmt::format("  {}: {} ({}, {})", verb, change.demand, change.rule, change.place));
    if (const auto& example = change.example)
      print_line(fmt::format("  example: {}: was {}, now {}", example->describe(),
                             is_old_stricter ? example->strictly : example->loosely,
                             is_old_stricter ? example->loosely : example->strictly));
    print_line("");
  }
}

int run_diff(const Arguments& arguments) {
  const auto load = [&arguments](const char* which) {
    config::Files files;
    const auto [policy, diagnostics] = files.load_policy(
        arguments.required(which, "two policies are needed, as in `callgate diff old.yaml new.yaml`"));
    if (!policy) config::show_or_throw(diagnostics, "the policy");
    return policy;
  };
  const auto before = load("OLD");
  const auto after = load("NEW");
  const auto changes = diff::Diff::of(*before, *after);
  if (arguments.toggle("json")) {
    print_json(changes.to_json());
  } else {
    print_changes("WIDER", "no longer", changes.wider, true);
    print_changes("UNKNOWN", "check by hand", changes.unknown, true);
    print_changes("narrower", "now", changes.narrower, false);
    fmt::print("{} wider, {} unknown, {} narrower.\n", changes.wider.size(), changes.unknown.size(),
               changes.narrower.size());
  }
  return changes.is_safe() ? kSuccess : kFailure;
}

}  // namespace

Command diff_command() {
  using Kind = Flag::Kind;
  const FlagGroup options{"Options",
                          {{"OLD", "", "The policy as it was", Kind::positional},
                           {"NEW", "", "The policy as it would be", Kind::positional},
                           {"json", "", "Print the changes as JSON", Kind::toggle}}};
  return {"diff",
          "Shows what two policies mean differently; fails if the new one may admit more",
          {options},
          run_diff};
}

}  // namespace callgate::cli
