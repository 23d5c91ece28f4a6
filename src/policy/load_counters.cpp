#include <fmt/format.h>

#include <functional>
#include <set>

#include "callgate/base/unicode.h"
#include "loader.h"

namespace callgate::policy {
namespace {

void link(Condition& condition, Loader& loader) {
  const Path& path = condition.paths.front();
  if (path.root != Path::Root::counter) return;
  const auto [first, end] = loader.named_counters.equal_range(path.text);
  if (first == end) {
    if (loader.report.mistakes() > Report::kMostOfEach) return;
    Keys known;
    for (const auto& [name, counter] : loader.named_counters) known.push_back(name);
    const auto near = text::nearest(path.text, known);
    loader.report.mistake(
        condition.place, "no rule in this file counts {}; {}", text::quote(path.text),
        near ? fmt::format("did you mean \"{}\"?", *near)
             : "write state.TOOL.COUNTER, and give that tool a `state` or `limits` with this counter");
  } else if (std::next(first) != end) {
    loader.report.mistake(
        condition.place,
        "{} names several counters, with different windows or scopes; give each its own name",
        text::quote(path.text));
  } else {
    condition.counter = first->second;
  }
}

}  // namespace

void link_counters(Loader& loader) {
  std::set<const Counter*> used;
  for_each_rule(loader.file, [&](const ToolEntry& /*entry*/, Rule& rule) {
    for (auto* conditions : {&rule.guard, &rule.requirements}) {
      for (Condition& condition : *conditions) {
        link(condition, loader);
        used.insert(condition.counter);
      }
    }
    for (const Limit& limit : rule.limits) {
      if (limit.is_bounded()) used.insert(limit.counter);
    }
  });
  if (loader.report.mistakes() > 0) return;
  for_each_rule(loader.file, [&](const ToolEntry& entry, const Rule& rule) {
    for (const Limit& limit : rule.limits) {
      if (used.contains(limit.counter)) continue;
      loader.report.warning(rule.place, "nothing limits or reads this counter; add an `lte` condition on {}",
                            state_path(entry.name, limit.counter->name));
    }
    for (const Condition& condition : rule.requirements) {
      const bool caps = condition.op->test == Test::lt || condition.op->test == Test::lte;
      if (condition.counter == nullptr || !caps || condition.counter->tool != entry.name) continue;
      loader.report.warning(condition.place,
                            "this reads the count from before the call, so one call can pass it by any "
                            "amount; to limit it, move the condition to the rule that has `state`");
    }
  });
}

}  // namespace callgate::policy
