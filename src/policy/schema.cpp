#include "callgate/policy/schema.h"

#include <re2/re2.h>

#include <functional>
#include <map>
#include <set>

#include "callgate/base/text.h"
#include "callgate/json/owned.h"
#include "callgate/json/spans.h"
#include "callgate/json/writer.h"

namespace callgate::policy {
namespace {

using json::Type;
/// An object's keys, with the JSON text of their values.
using Keywords = std::map<std::string, std::string, std::less<>>;
using Change = std::function<void(Keywords&)>;

std::string as_object(const Keywords& keywords) {
  json::Members members;
  for (const auto& [key, value] : keywords) members.named(key, value);
  return members.object();
}

/// Changes a schema and each one within it. What is data, such as a `default`, stays as it is.
std::string rewrite(json::Value schema, const Change& change) {
  const auto within = [&change](json::Value part) { return rewrite(part, change); };
  if (schema.is(Type::array)) return json::list(schema.elements(), within);
  if (!schema.is(Type::object)) return json::canonical(schema);
  Keywords keywords;
  for (const auto [key, value] : schema.members()) {
    std::string& written = keywords[std::string(key)];
    if (text::is_among(key,
                       {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}) &&
        value.is(Type::object)) {
      Keywords named;
      for (const auto [name, part] : value.members()) named.emplace(name, within(part));
      written = as_object(named);
    } else if (text::is_among(key, {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
                                    "additionalProperties", "unevaluatedProperties", "propertyNames", "allOf",
                                    "anyOf", "oneOf", "not", "if", "then", "else"})) {
      written = within(value);
    } else {
      written = json::canonical(value);
    }
  }
  change(keywords);
  return as_object(keywords);
}

void normalise(Keywords& keywords) {
  for (auto& [key, value] : keywords) {
    if (!text::is_among(key, {"required", "enum", "type", "allOf", "anyOf", "oneOf"}) ||
        !value.starts_with('['))
      continue;
    const auto listed = json::element_spans(value);
    const std::multiset<std::string> sorted(listed.begin(), listed.end());
    value = key == "type" && sorted.size() == 1 ? *sorted.begin() : json::list(sorted, std::identity());
  }
  std::erase_if(keywords, [](const auto& keyword) {
    const auto& [key, value] = keyword;
    return (key == "required" && value == "[]") || (key == "properties" && value == "{}") ||
           (key == "additionalProperties" && text::is_among(value, {"true", "{}"}));
  });
}

void loosen(Keywords& keywords) {
  for (const char* of_values : {"enum", "const", "format", "pattern", "minLength", "maxLength", "minimum",
                                "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
                                "uniqueItems", "maxContains", "propertyNames", "not", "if", "then", "else"})
    keywords.erase(of_values);
  if (const auto reference = keywords.find("$ref"); reference != keywords.end()) {
    static const RE2 kIntoWhatIsGone(R"(/(?:not|if|then|else|propertyNames)["/])");
    static const RE2 kIntoAlternative(R"(/oneOf(/\d))");
    RE2::GlobalReplace(&reference->second, kIntoAlternative, R"(/anyOf\1)");
    if (RE2::PartialMatch(reference->second, kIntoWhatIsGone)) keywords.erase(reference);
  }
  // Alternatives that differed only in those are now alike, and more than one may fit.
  if (auto alternatives = keywords.extract("oneOf")) keywords.emplace("anyOf", alternatives.mapped());
}

}  // namespace

std::string normal_definition(json::Value tool) {
  Keywords fields;
  for (const auto [key, value] : tool.members())
    fields.emplace(key, key == "inputSchema" || key == "outputSchema" ? rewrite(value, normalise)
                                                                      : json::canonical(value));
  return as_object(fields);
}

std::string admitting_masks(json::Value schema) {
  return rewrite(schema, loosen);
}

}  // namespace callgate::policy
