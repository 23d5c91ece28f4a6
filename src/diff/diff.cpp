#include "callgate/diff/diff.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "callgate/base/unicode.h"
#include "comparison.h"

namespace callgate::diff {
namespace {

std::vector<Change> lost_demands(Side& strict, Side& loose) {
  Comparison comparison(strict, loose);
  compare_tools(comparison);
  compare_sections(comparison);
  return std::move(comparison.changes);
}

/// Whether having one more mark can make the formula true.
bool rewards_marks(const Formula& formula) {
  if (formula.kind != Formula::Kind::atom) return std::ranges::any_of(formula.parts, rewards_marks);
  const Atom& atom = formula.atom;
  const bool bans_one =
      atom.kind == Atom::Kind::passes &&
      (atom.path->ranges() || (atom.condition->op->test == policy::Test::contains && !atom.wants_yes()));
  return atom.path->root == policy::Path::Root::caller_marks && !bans_one;
}

bool rewards_marks_anywhere(Side& side) {
  for (const policy::File* file : side.enforced) {
    for (const auto* entries : {&file->entries, &file->for_all_tools}) {
      for (const policy::ToolEntry& entry : *entries) {
        if (std::ranges::any_of(side.demands_of(*file, entry), rewards_marks, &Demand::spares)) return true;
      }
    }
    for (const auto* section : {&file->resources, &file->prompts}) {
      if (rewards_marks(Formula::of(section->conditions, policy::Use::requirement, *file))) return true;
    }
  }
  return false;
}

json::Tree changes_json(const std::vector<Change>& changes, bool is_old_stricter) {
  return json::array_of(changes, [is_old_stricter](const Change& change) {
    json::Tree example;
    if (const auto& shown = change.example) {
      example = shown->call.to_json();
      if (!shown->earlier.empty()) example["earlier"] = json::array_of(shown->earlier, &Call::to_json);
      example["old"] = is_old_stricter ? shown->strictly : shown->loosely;
      example["new"] = is_old_stricter ? shown->loosely : shown->strictly;
    }
    return json::Tree{{"rule", change.rule},
                      {"place", change.place},
                      {"demand", change.demand},
                      {"of", change.tools},
                      {"example", example},
                      {"example_text", json::text_or_null(change.example ? change.example->describe() : "")}};
  });
}

}  // namespace

Diff Diff::of(const policy::Policy& before, const policy::Policy& after) {
  Side old_side(before);
  Side new_side(after);
  Diff diff;
  for (Change& change : lost_demands(old_side, new_side))
    (change.example ? diff.wider : diff.unknown).push_back(std::move(change));
  const bool admits_more_with_marks = rewards_marks_anywhere(new_side);
  for (Change& change : lost_demands(new_side, old_side)) {
    if (change.is_about_marks && admits_more_with_marks) {
      diff.unknown.push_back({change.rule, change.place,
                              "now " + change.demand + ", and some rule lets marked callers do more",
                              change.tools});
    } else if (change.example || std::ranges::count(diff.unknown, change.rule, &Change::rule) == 0) {
      diff.narrower.push_back(std::move(change));
    }
  }
  return diff;
}

json::Tree Call::to_json() const {
  json::Tree all{{kind, name}, {"args", json::verbatim(args)}};
  if (!caller.empty()) all["caller"] = caller;
  if (!session.empty()) all["session"] = session;
  if (!roles.empty()) all["roles"] = roles;
  if (!claims.empty()) all["claims"] = json::verbatim(claims);
  if (!marks.empty()) all["marks"] = marks;
  if (!read.empty()) all["read"] = read;
  if (at) all["at"] = TimeZone().format(*at);
  for (const auto& [path, count] : counts) all["counts"][path] = json::verbatim(count.to_string());
  if (definition)
    all["if"] = definition->required.empty() ? "the server describes the tool otherwise"
                                             : "it lacks an argument that the tool requires";
  if (times > 1) all["times"] = times;
  return all;
}

std::string Example::describe() const {
  constexpr std::size_t kLongestArguments = 300;
  std::string words = call.name == text::trim(call.name) ? call.name : text::quote(call.name);
  if (call.args != "{}" || call.kind == "tool") words += " " + text::excerpt(call.args, kLongestArguments);
  json::Tree circumstances = call.to_json();
  circumstances.erase(std::string(call.kind));
  circumstances.erase("args");
  for (const auto& [key, value] : circumstances.items())
    words += fmt::format(", {} {}", key, value.is_string() ? value.get<std::string>() : json::dump(value));
  std::uint64_t calls = 0;
  for (const Call& each : earlier) calls += each.times;
  return calls == 0 ? words : fmt::format("{}, after {} earlier call{}", words, calls, calls == 1 ? "" : "s");
}

json::Tree Diff::to_json() const {
  return {{"wider", changes_json(wider, true)},
          {"narrower", changes_json(narrower, false)},
          {"unknown", changes_json(unknown, true)}};
}

}  // namespace callgate::diff
