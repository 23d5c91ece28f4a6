#include "callgate/mcp/param_headers.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/json/owned.h"
#include "callgate/json/reader.h"
#include "callgate/mcp/mirror.h"

namespace callgate::mcp {
namespace {

using json::Type;

std::optional<std::string> as_text(json::Value argument) {
  if (argument.is(Type::string)) return std::string(argument.string());
  if (argument.is(Type::number) || argument.is(Type::boolean)) return json::canonical(argument);
  return std::nullopt;
}

}  // namespace

void ParamHeaders::find(json::Value schema, std::vector<std::string>& keys, std::vector<Param>& found) {
  for (const json::Member property : schema["properties"].members()) {
    if (property.key.size() > kLongestName) continue;
    keys.emplace_back(property.key);
    const auto name = property.value["x-mcp-header"].string();
    std::string header = fmt::format("{}{}", kParamHeaderPrefix, name.substr(0, kLongestName));
    const auto is_taken = [&header](const Param& other) { return text::iequals(other.header, header); };
    if (is_header_name(name) && found.size() < kMostForATool && std::ranges::none_of(found, is_taken)) {
      found.push_back({std::move(header), keys});
    }
    find(property.value, keys, found);
    keys.pop_back();
  }
}

void ParamHeaders::learn(std::string_view response) {
  if (tools_.empty() && !text::contains(response, "x-mcp-header")) return;
  json::Reader reader;
  for (const json::Value tool : reader.read(response).root["result"]["tools"].elements()) {
    std::vector<std::string> keys;
    std::vector<Param> found;
    find(tool["inputSchema"], keys, found);
    const std::string name(tool["name"].string());
    tools_.erase(name);
    if (!found.empty() && tools_.size() < kMostTools) tools_.emplace(name, std::move(found));
  }
}

std::vector<std::pair<std::string_view, json::Value>> ParamHeaders::arguments_of(json::Value params) const {
  std::vector<std::pair<std::string_view, json::Value>> arguments;
  const auto tool = tools_.find(params["name"].string());
  if (tool == tools_.end()) return arguments;
  for (const Param& param : tool->second) {
    json::Value value = params["arguments"];
    for (const std::string& key : param.keys) value = value[key];
    arguments.emplace_back(param.header, value);
  }
  return arguments;
}

void ParamHeaders::add_to(Headers& headers, json::Value params) const {
  for (const auto& [header, argument] : arguments_of(params)) {
    if (const auto text = as_text(argument)) headers.add(header, encode_header_value(*text));
  }
}

std::optional<Error> ParamHeaders::check(const Headers& headers, json::Value params) const {
  for (const auto& [header, argument] : arguments_of(params)) {
    const auto given = headers.find(header);
    auto said = given ? decode_header_value(*given) : std::nullopt;
    if (json::Reader reader; said && argument.is(Type::number)) {
      if (const auto number = reader.read(*said).root; number.is(Type::number))
        said = json::canonical(number);
    }
    if (given.has_value() == said.has_value() && said == as_text(argument)) continue;
    return Error{400, kHeaderMismatch,
                 fmt::format("the {} header {}; make it repeat its argument", header,
                             given ? "disagrees with the body" : "is missing")};
  }
  return std::nullopt;
}

}  // namespace callgate::mcp
