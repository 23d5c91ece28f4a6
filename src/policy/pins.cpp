#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/document/node.h"
#include "callgate/json/writer.h"
#include "callgate/policy/guards.h"
#include "callgate/policy/schema.h"

namespace callgate::policy {
namespace {

void compare_parts(const std::string& path, json::Value before, json::Value after,
                   std::vector<std::string>& lines) {
  constexpr std::size_t kLongestValue = 4000;
  if (before.is(json::Type::object) && after.is(json::Type::object)) {
    std::map<std::string_view, std::pair<json::Value, json::Value>> parts;
    for (const json::Member member : before.members()) parts[member.key].first = member.value;
    for (const json::Member member : after.members()) parts[member.key].second = member.value;
    for (const auto& [key, both] : parts)
      compare_parts(fmt::format("{}{}{}", path, path.empty() ? "" : ".", key), both.first, both.second,
                    lines);
    return;
  }
  const auto spelt = [](json::Value value) { return value.exists() ? json::canonical(value) : ""; };
  const std::string old_text = spelt(before);
  const std::string new_text = spelt(after);
  if (old_text == new_text) return;
  // Of long values, the part from just before the first difference.
  const auto same =
      static_cast<std::size_t>(std::ranges::mismatch(old_text, new_text).in1 - old_text.begin());
  const std::size_t skipped = same > kLongestValue / 10 ? same - 80 : 0;
  for (const auto& [sign, words] : {std::pair{'-', &old_text}, std::pair{'+', &new_text}}) {
    if (!words->empty())
      lines.push_back(text::printable(
          fmt::format("{} {}: {}{}", sign, path, skipped > 0 ? "…" : "",
                      text::excerpt(std::string_view(*words).substr(skipped), kLongestValue))));
  }
}

}  // namespace

Definition Definition::of(json::Value tool) {
  if (!tool.is(json::Type::object)) return {};
  return {crypto::sha256(normal_definition(tool)), json::strings_of(tool["inputSchema"]["required"])};
}

Pins Pins::of(const std::vector<std::string>& tools) {
  Pins pins;
  for (const std::string& text : tools) {
    const json::Owned tool = json::parse(text);
    const std::string name(tool.value()["name"].string());
    const Pin pin{Definition::of(tool.value()).hash, json::canonical(tool.value())};
    if (name.empty() || pins.tools.try_emplace(name, pin).first->second.hash != pin.hash)
      throw std::runtime_error(fmt::format("the tool {} is malformed or listed in two ways; fix the server",
                                           text::excerpt(text, 100)));
  }
  return pins;
}

Pins Pins::parse(const std::string& file, std::string_view bytes) {
  document::Report report(file);
  const json::Owned whole = json::parse(document::decode(bytes, report).value_or(""));
  const json::Value root = whole.value();
  if (root["v"].whole_number() > kFormat)
    throw std::runtime_error(file + " is from a newer callgate; upgrade");
  if (root["v"].whole_number() != kFormat || !root["tools"].is(json::Type::array))
    throw std::runtime_error(file + " is not a file of pins; write one with `callgate pin`");
  std::vector<std::string> tools;
  for (const json::Value tool : root["tools"].elements()) tools.push_back(json::canonical(tool));
  return of(tools);
}

std::string Pins::text() const {
  const std::string list = json::list(tools, [](const auto& entry) { return entry.second.definition; });
  return json::restyle(json::Members().number("v", kFormat).raw("tools", list).object(),
                       json::Layout::indented) +
         "\n";
}

std::vector<std::string> describe_changes(std::string_view before, std::string_view after) {
  std::vector<std::string> lines;
  const auto normal = [](std::string_view tool) {
    return json::parse(normal_definition(json::parse(tool).value()));
  };
  compare_parts("", normal(before).value(), normal(after).value(), lines);
  return lines;
}

}  // namespace callgate::policy
