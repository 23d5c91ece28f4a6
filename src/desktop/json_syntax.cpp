#include <nlohmann/json.hpp>

#include <stdexcept>

#include "callgate/document/jsonc.h"
#include "callgate/json/owned.h"
#include "callgate/json/spans.h"
#include "syntax.h"

namespace callgate::desktop {
namespace {

json::Tree parse_settings(std::string_view text) {
  const std::string plain = document::as_plain_json(text);
  if (plain.find_first_not_of(" \t\r\n") == std::string::npos) return json::Tree::object();
  // The strict reader bounds the depth, and refuses a key that is repeated.
  auto tree = json::parse(plain).value().is(json::Type::object) ? json::Tree::parse(plain, nullptr, false)
                                                                : json::Tree();
  if (!tree.is_object())
    throw std::runtime_error("it is not a JSON object in UTF-8, or repeats a key; correct it");
  return tree;
}

Layout locate_in_json(std::string_view text, const std::vector<std::string>& keys) {
  const std::string plain = document::as_plain_json(text);
  const auto start = [&plain](std::string_view part) {
    return static_cast<std::size_t>(part.data() - plain.data());
  };
  std::string_view entry = plain;
  for (const std::string& key : keys) entry = json::find_span(entry, {key});
  Layout layout{start(entry), start(entry) + entry.size()};
  for (const json::Span& member : json::member_spans(entry)) {
    if (!layout.members.empty()) layout.commas.push_back(plain.find(',', layout.members.back().end));
    layout.members.push_back({member.key, start(member.key_text), start(member.value),
                              start(member.value) + member.value.size(),
                              json::array_of(json::element_spans(member.value), start)});
  }
  return layout;
}

}  // namespace

const Syntax& json_syntax() {
  static constexpr Syntax kSyntax{parse_settings, locate_in_json, ": ", true};
  return kSyntax;
}

}  // namespace callgate::desktop
