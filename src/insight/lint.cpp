#include "callgate/insight/lint.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "callgate/base/unicode.h"

namespace callgate::insight {
namespace {

using policy::Test;

std::string remedy_for(const std::string& word, const std::set<std::string>& known, std::string_view remedy) {
  return nearest_or(word, std::vector<std::string_view>(known.begin(), known.end()), remedy);
}

/// The words that a condition looks for in one of the caller's lists.
std::vector<std::string> words_sought(const policy::Condition& condition, policy::Path::Root root) {
  const Test test = condition.op->test;
  const bool names_them = test == Test::contains || test == Test::equal || test == Test::among;
  return names_them && !condition.ignore_case && condition.paths.front().root == root
             ? json::strings_of(condition.value.value())
             : std::vector<std::string>();
}

void lint_condition(const policy::Condition& condition, const Surroundings& around,
                    document::Report& report) {
  using Root = policy::Path::Root;
  for (const std::string& mark : words_sought(condition, Root::caller_marks)) {
    if (!around.marks->contains(mark))
      report.warning(
          condition.place, "nothing sets the mark {}; {}", text::quote(mark),
          remedy_for(mark, *around.marks,
                     "give some tool `marks`, or validate the config that has the server which does"));
  }
  lint_roles(words_sought(condition, Root::caller_roles), condition.place, around, report);
  const policy::Path& path = condition.paths.front();
  if (path.root == Root::caller_roles && path.steps.empty() && condition.op->test == Test::among)
    report.warning(condition.place,
                   "caller.roles is a list, which `{}` never matches; use `contains`, or `roles` on the tool",
                   condition.op->name);
}

void lint_counter_names(const policy::File& file, document::Report& report) {
  std::map<std::string, std::string> first_tools;
  std::set<const policy::Counter*> seen;
  for_each_rule(file, [&](const policy::ToolEntry& entry, const policy::Rule& rule) {
    for (const policy::Limit& limit : rule.limits) {
      const policy::Counter& counter = *limit.counter;
      if (counter.name.empty() || counter.is_budget || !seen.insert(&counter).second) continue;
      const std::string& first = first_tools.try_emplace(counter.name, entry.name).first->second;
      if (first != entry.name)
        report.warning(rule.place,
                       "{} has a counter {} too, and each tool counts apart, so this is a second budget; to "
                       "share one use `budgets` and `charge`, or else rename it",
                       text::quote(first), text::quote(counter.name));
    }
  });
}

}  // namespace

std::string nearest_or(std::string_view word, std::span<const std::string_view> known,
                       std::string_view remedy) {
  const auto near = text::nearest(word, known);
  return near ? fmt::format("did you mean {}?", text::quote(*near)) : std::string(remedy);
}

void add_marks_set_by(const policy::Policy& policy, std::set<std::string>& marks) {
  for (const policy::File& file : policy.files) {
    for (const auto* entries : {&file.entries, &file.for_all_tools}) {
      for (const policy::ToolEntry& entry : *entries) marks.insert(entry.marks.begin(), entry.marks.end());
    }
    for (const auto* section : {&file.resources, &file.prompts})
      marks.insert(section->marks.begin(), section->marks.end());
  }
}

void lint_roles(const std::vector<std::string>& roles, document::Place place, const Surroundings& around,
                document::Report& report) {
  for (const std::string& role : roles) {
    if (around.roles && !around.roles->contains(role))
      report.warning(place, "no grant has the role {}; {}", text::quote(role),
                     remedy_for(role, *around.roles, "give it with `callgate grants edit`, or remove it"));
  }
}

std::vector<document::Diagnostic> lint(const policy::Policy& policy, Surroundings around) {
  // Alone, a policy is taken to stand beside others that leave the usual mark.
  if (!around.marks) around.marks.emplace().emplace(policy::kUntrustedMark);
  add_marks_set_by(policy, *around.marks);
  std::vector<document::Diagnostic> all;
  for (const policy::File& file : policy.files) {
    document::Report report(file.path);
    for_each_condition(
        file, [&](const policy::Condition& condition) { lint_condition(condition, around, report); });
    for (const auto* entries : {&file.entries, &file.for_all_tools}) {
      for (const policy::ToolEntry& entry : *entries) lint_roles(entry.roles, entry.place, around, report);
    }
    lint_counter_names(file, report);
    std::ranges::copy(report.diagnostics(), std::back_inserter(all));
  }
  return all;
}

}  // namespace callgate::insight
