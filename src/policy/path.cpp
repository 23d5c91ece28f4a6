#include "callgate/policy/path.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/reader.h"
#include "callgate/json/spans.h"

namespace callgate::policy {
namespace {

using json::Type;

/// In the order of Path::Root.
constexpr std::array<std::string_view, 9> kRoots{"args",          "caller.name",  "caller.roles",
                                                 "caller.claims", "caller.marks", "tool.name",
                                                 "time.hour",     "time.weekday", "state"};

bool is_plain_key(std::string_view key) {
  return !key.empty() && key == text::trim(key) && key.find_first_of(".[]*\"") == std::string_view::npos;
}

/// Takes `[0]`, `[*]` or `["key"]` from the front of `rest`.
std::optional<Path::Step> take_bracket(std::string_view& rest) {
  rest = text::trim(rest.substr(1));
  Path::Step step{.kind = Path::Step::Kind::each};
  std::size_t end = 1;
  if (rest.starts_with('"') || rest.starts_with('\'')) {
    const bool has_escapes = rest.front() == '"';
    end = has_escapes ? json::literal_size(rest) : rest.find('\'', 1) + 1;
    if (end == 0 || (has_escapes && !json::Reader().well_formed(rest.substr(0, end)))) return std::nullopt;
    step = {.key = has_escapes ? json::unquote(rest.substr(0, end)) : std::string(rest.substr(1, end - 2))};
  } else if (!rest.starts_with('*')) {
    end = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const auto index = text::parse_unsigned(rest.substr(0, end));
    if (!index) return std::nullopt;
    step = {.kind = Path::Step::Kind::index, .index = *index};
  }
  rest = text::trim(rest.substr(end));
  if (!rest.starts_with(']')) return std::nullopt;
  rest.remove_prefix(1);
  return step;
}

std::optional<Path::Step> take_step(std::string_view& rest) {
  if (rest.starts_with('[')) return take_bracket(rest);
  if (!rest.starts_with('.')) return std::nullopt;
  const auto key = rest.substr(1, rest.find_first_of(".[", 1) - 1);
  rest.remove_prefix(key.size() + 1);
  if (key == "**") return Path::Step{.kind = Path::Step::Kind::any_depth};
  return is_plain_key(key) ? std::optional(Path::Step{.key = std::string(key)}) : std::nullopt;
}

std::string spell(const Path::Step& step) {
  if (step.kind == Path::Step::Kind::each) return "[*]";
  if (step.kind == Path::Step::Kind::any_depth) return ".**";
  if (step.kind == Path::Step::Kind::index) return fmt::format("[{}]", step.index);
  return is_plain_key(step.key) ? "." + step.key : fmt::format("[{}]", json::quote(step.key));
}

bool may_follow(const Path::Step& step, const std::vector<Path::Step>& before) {
  using Kind = Path::Step::Kind;
  if (!before.empty() && before.back().kind == Kind::any_depth) return step.kind == Kind::key;
  return step.kind != Kind::any_depth || std::ranges::count(before, Kind::any_depth, &Path::Step::kind) == 0;
}

bool starts_with_root(std::string_view path, std::string_view root) {
  return text::istarts_with(path, root) &&
         (path.size() == root.size() || path[root.size()] == '.' || path[root.size()] == '[');
}

std::string explain_root(std::string_view written) {
  auto near = text::nearest(written, kRoots);
  if (!near) near = text::nearest(written.substr(0, written.find_first_of(".[")), kRoots);
  return fmt::format(
      "the path {} has an unknown start; {}", text::quote(written),
      near ? fmt::format("did you mean \"{}\"?", *near) : "start it with " + text::one_of(kRoots));
}

Found member(json::Value object, std::string_view key) {
  Found found;
  for (const json::Member each : object.members()) {
    if (each.key == key) {
      found.value = each.value;
    } else if (text::equal_ignoring_case(each.key, key)) {
      return {.doubt = "is also given, or only given, in another letter case"};
    }
  }
  return found;
}

Found element(json::Value list, std::size_t index) {
  for (const json::Value each : list.elements()) {
    if (index-- == 0) return {each};
  }
  return {};
}

/// As in the config, a claim's key may have dots. Returns the longest that `object` has, and how many steps
/// it takes.
std::pair<Found, std::size_t> longest_key(json::Value object, std::span<const Path::Step> steps) {
  std::pair<Found, std::size_t> longest;
  std::string name;
  for (std::size_t i = 0;
       i < steps.size() && steps[i].kind == Path::Step::Kind::key && object.is(Type::object); ++i) {
    name += (i > 0 ? "." : "") + steps[i].key;
    if (const Found whole = member(object, name); whole.value.exists() || !whole.doubt.empty())
      longest = {whole, i + 1};
  }
  return longest;
}

using Visit = std::function<bool(const Found&)>;
bool walk_from(Found at, std::span<const Path::Step> steps, const Visit& visit);

bool walk_leaves(json::Value value, bool is_start, const Visit& visit) {
  for (const json::Value each : value.elements()) {
    if (!walk_leaves(each, false, visit)) return false;
  }
  for (const json::Member each : value.members()) {
    // A key lies just before its value on the tape.
    const Found key{.value = json::Value(&each.value.node() - 1), .ranged = true, .reach = Found::Reach::key};
    if ((!is_start && !visit(key)) || !walk_leaves(each.value, false, visit)) return false;
  }
  return !value.given() || value.type() >= Type::array ||
         visit({.value = value, .ranged = true, .reach = Found::Reach::leaf});
}

/// `steps` begin with a key, which is looked for in every object. If none has it, it is missing.
bool walk_objects(const Found& start, std::span<const Path::Step> steps, const Visit& visit) {
  bool is_anywhere = false;
  for (const json::Node* node = &start.value.node(); node != start.value.node().next(); ++node) {
    Found named = member(json::Value(node), steps.front().key);
    if (named.is_absent()) continue;
    is_anywhere = named.ranged = true;
    if (!walk_from(named, steps.subspan(1), visit)) return false;
  }
  return is_anywhere || visit({.ranged = start.ranged});
}

bool walk_from(Found at, std::span<const Path::Step> steps, const Visit& visit) {
  for (; !steps.empty() && at.value.given(); steps = steps.subspan(1)) {
    const Path::Step& step = steps.front();
    if (step.kind == Path::Step::Kind::any_depth)
      return steps.size() == 1 ? walk_leaves(at.value, true, visit)
                               : walk_objects(at, steps.subspan(1), visit);
    const bool by_key = step.kind == Path::Step::Kind::key;
    if (!at.value.is(by_key ? Type::object : Type::array)) {
      return visit({.doubt = by_key ? "lies in something that is not an object"
                                    : "lies in something that is not a list"});
    }
    if (step.kind == Path::Step::Kind::each) {
      for (const json::Value each : at.value.elements()) {
        if (!walk_from({.value = each, .ranged = true}, steps.subspan(1), visit)) return false;
      }
      return true;
    }
    const Found next = by_key ? member(at.value, step.key) : element(at.value, step.index);
    at = {next.value, next.doubt, at.ranged};
  }
  const bool wants_leaves = steps.size() == 1 && steps.front().kind == Path::Step::Kind::any_depth;
  // What is left out has no leaves, as an empty object has none.
  return (wants_leaves && at.doubt.empty()) || visit(at);
}

}  // namespace

std::optional<Path> Path::parse(std::string_view written, std::string& mistake) {
  written = text::trim(written);
  const auto root =
      std::ranges::find_if(kRoots, [written](auto each) { return starts_with_root(written, each); });
  if (root == kRoots.end()) {
    mistake = explain_root(written);
    return std::nullopt;
  }
  Path path{.root = static_cast<Root>(root - kRoots.begin()), .text = std::string(*root)};
  auto rest = written.substr(root->size());
  if (path.root == Root::counter) {
    path.text += rest;
    return path;
  }
  const bool has_parts = path.root == Root::args || path.root == Root::caller_claims ||
                         path.root == Root::caller_roles || path.root == Root::caller_marks;
  if (!has_parts && !rest.empty()) {
    mistake = fmt::format("the path {} goes too far; write {}", text::quote(written), path.text);
    return std::nullopt;
  }
  while (!rest.empty()) {
    auto step = take_step(rest);
    if (!step || !may_follow(*step, path.steps)) {
      mistake = fmt::format(
          R"(the path {} cannot be read after {}; its steps look like .key, [0], [*] and ["odd.key"], with at most one .** before a key or the end)",
          text::quote(written), path.text);
      return std::nullopt;
    }
    path.text += spell(*step);
    path.steps.push_back(std::move(*step));
  }
  return path;
}

void walk(const Path& path, json::Value root, const std::function<bool(const Found&)>& visit) {
  std::span<const Path::Step> steps = path.steps;
  Found start{root};
  while (path.root == Path::Root::caller_claims && start.doubt.empty()) {
    const auto [claim, taken] = longest_key(start.value, steps);
    if (taken == 0) break;
    start = claim;
    steps = steps.subspan(taken);
  }
  walk_from(start, steps, visit);
}

}  // namespace callgate::policy
