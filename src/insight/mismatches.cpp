#include "callgate/insight/mismatches.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "callgate/base/unicode.h"
#include "callgate/insight/lint.h"
#include "callgate/json/spans.h"
#include "callgate/policy/pattern.h"
#include "callgate/policy/sections.h"

namespace callgate::insight {
namespace {

using policy::Path;

/// Each tool's `inputSchema`, by name.
using Schemas = std::map<std::string, std::string_view, std::less<>>;

bool is_open_ended(std::string_view schema) {
  return std::ranges::any_of(json::member_spans(schema), [](const json::Span& member) {
    const auto& key = member.key;
    return key == "$ref" || key.ends_with("Of") || key == "patternProperties" ||
           (key == "additionalProperties" && member.value.starts_with('{') && member.value != "{}");
  });
}

/// The remedy, if the schema rules the path out. What it leaves unsaid gets the benefit of the doubt.
std::optional<std::string> rule_out(const Path& path, std::string_view schema) {
  for (const Path::Step& step : path.steps) {
    if (step.kind == Path::Step::Kind::any_depth) break;
    const bool by_key = step.kind == Path::Step::Kind::key;
    const std::string type = json::unquote(json::find_span(schema, {"type"}));
    if (!type.empty() && type != (by_key ? "object" : "array")) {
      return fmt::format("it steps into a value of type {}{}", text::quote(type),
                         type == "array" ? ", so add [*]" : ", so shorten it");
    }
    const auto inner = json::find_span(schema, {by_key ? "properties" : "items"});
    if (inner.empty() || is_open_ended(schema)) break;
    schema = by_key ? json::find_span(inner, {step.key}) : inner;
    if (schema.empty()) {
      const auto members = json::member_spans(inner);
      std::vector<std::string_view> keys;
      keys.reserve(members.size());
      for (const json::Span& member : members) keys.emplace_back(member.key);
      return nearest_or(step.key, keys, "correct it, as a condition sees it as missing");
    }
  }
  return std::nullopt;
}

/// Whether the schema says that the path leads to a list.
bool leads_to_list(const Path& path, std::string_view schema) {
  for (const Path::Step& step : path.steps)
    schema = step.kind == Path::Step::Kind::key
                 ? json::find_span(schema, {"properties", step.key})
                 : json::find_span(schema, {step.kind == Path::Step::Kind::any_depth ? "" : "items"});
  const auto is_list = [](std::string_view each) {
    return text::contains(json::find_span(each, {"type"}), R"("array")");
  };
  return is_list(schema) ||
         std::ranges::any_of(json::element_spans(json::find_span(schema, {"anyOf"})), is_list);
}

/// Whether a list can never meet it.
bool wants_single_value(const policy::Condition& condition) {
  using policy::Test;
  const Test test = condition.op->test;
  const json::Value value = condition.value.value();
  if (test == Test::equal) return !value.is(json::Type::array);
  if (test == Test::among) return value.size() > 0 && !(*value.elements().begin()).is(json::Type::array);
  return condition.op->orders() || test == Test::regex || (test >= Test::path && test <= Test::sql);
}

class Comparison {
 public:
  Comparison(const Schemas& schemas, document::Report& report) : schemas_(schemas), report_(report) {
    for (const auto& [name, schema] : schemas) names_.push_back(name);
  }

  /// The schemas of the tools that a name or pattern stands for.
  std::vector<std::string_view> look_up(const std::string& name, document::Place place) {
    std::vector<std::string_view> found;
    if (policy::is_pattern(name)) {
      for (const auto& [tool, schema] : schemas_) {
        if (policy::matches(name, tool)) found.push_back(schema);
      }
    } else if (const auto tool = schemas_.find(name); tool != schemas_.end()) {
      found.push_back(tool->second);
    }
    if (found.empty() && ++missing_ <= document::Report::kMostOfEach + 1) {
      report_.warning(place, fmt::format("the server has no tool {}; {}", text::quote(name),
                                         nearest_or(name, names_, "correct the name, or remove it")));
    }
    return found;
  }

  void compare(const policy::ToolEntry& entry) {
    const auto schemas = look_up(entry.name, entry.place);
    for (const policy::Rule& rule : entry.rules) {
      for (const auto* conditions : {&rule.guard, &rule.requirements}) {
        for (const policy::Condition& condition : *conditions) {
          for (const Path& path : condition.paths) {
            compare(path, condition.place, entry, schemas);
            compare_type(path, condition, schemas);
          }
        }
      }
      for (const policy::Limit& limit : rule.limits) {
        if (limit.increment_from) compare(*limit.increment_from, rule.place, entry, schemas);
      }
    }
  }

 private:
  void compare(const Path& path, document::Place place, const policy::ToolEntry& entry,
               const std::vector<std::string_view>& schemas) {
    const auto lacks = [&path](std::string_view schema) { return rule_out(path, schema).has_value(); };
    if (path.root != Path::Root::args || schemas.empty() || !std::ranges::all_of(schemas, lacks)) return;
    report_.warning(place, fmt::format("the server's {} has no {}; {}", text::quote(entry.name), path.text,
                                       rule_out(path, schemas.front()).value_or("")));
  }

  void compare_type(const Path& path, const policy::Condition& condition,
                    const std::vector<std::string_view>& schemas) {
    const auto is_list = [&path](std::string_view schema) { return leads_to_list(path, schema); };
    if (path.root == Path::Root::args && wants_single_value(condition) &&
        std::ranges::any_of(schemas, is_list))
      report_.warning(condition.place,
                      R"({0} is a list, which `{1}` cannot judge; write "{0}[*]" to test each element)",
                      path.text, condition.op->name);
  }

  const Schemas& schemas_;
  document::Report& report_;
  std::vector<std::string_view> names_;
  std::size_t missing_ = 0;
};

}  // namespace

std::vector<document::Diagnostic> find_mismatches(const policy::Policy& policy, const Survey& survey) {
  Schemas schemas;
  for (const std::string& tool : survey.tools)
    schemas[json::unquote(json::find_span(tool, {"name"}))] = json::find_span(tool, {"inputSchema"});
  std::vector<document::Diagnostic> all;
  for (const policy::File& file : policy.files) {
    document::Report report(file.path);
    Comparison comparison(schemas, report);
    for (std::size_t i = 0; i < file.hidden.size(); ++i)
      comparison.look_up(file.hidden.name(i), file.hidden_places[i]);
    for (const auto& entry : file.entries) comparison.compare(entry);
    for (const auto& entry : file.for_all_tools) comparison.compare(entry);
    for (const std::string& tool : file.pins ? survey.tools : std::vector<std::string>()) {
      const json::Owned parsed = json::parse(tool);
      const auto name = parsed.value()["name"].string();
      if (policy::broken_pin(std::array{&file}, name, policy::Definition::of(parsed.value())) != nullptr)
        report.warning(file.pins_place,
                       fmt::format("{} is new or has changed, so it is hidden; review it with `callgate pin`",
                                   text::quote(name)));
    }
    all.insert(all.end(), report.diagnostics().begin(), report.diagnostics().end());
  }
  return all;
}

}  // namespace callgate::insight
