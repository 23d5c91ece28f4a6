#include "callgate/json/owned.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "callgate/json/reader.h"
#include "callgate/json/spans.h"
#include "callgate/json/writer.h"

namespace callgate::json {
namespace {

std::string spell(const Node& number) {
  constexpr double kLargestInteger = 0x1p64;
  switch (number.form) {
    case Form::integer: return std::to_string(number.integer);
    case Form::large_integer: return std::to_string(number.large_integer);
    case Form::oversized: return {number.characters, number.size};
    case Form::real: break;
  }
  const bool whole = std::trunc(number.real) == number.real && std::abs(number.real) < kLargestInteger;
  // Adding zero turns -0 into 0.
  return whole ? fmt::format("{:.0f}", number.real + 0.0) : fmt::format("{}", number.real);
}

}  // namespace

Node& Owned::add_node(Type type) {
  Node& node = tape_.emplace_back();
  node.type = type;
  return node;
}

void Owned::keep(Node& node, std::string_view characters) {
  node.size = static_cast<std::uint32_t>(characters.size());
  node.characters = strings_.emplace_front(characters).data();
}

void Owned::add_number(std::string_view token) {
  thread_local Reader reader;
  Node& node = tape_.emplace_back(reader.read(token).root.node());
  if (node.form == Form::oversized) keep(node, token);
}

std::size_t Owned::open(Type type, std::size_t size) {
  add_node(type).size = static_cast<std::uint32_t>(size);
  return tape_.size() - 1;
}

std::string canonical(Value value) {
  if (value.is(Type::number)) return spell(value.node());
  if (value.is(Type::string)) return quote(value.string());
  if (value.is(Type::boolean)) return value.is_true() ? "true" : "false";
  if (value.is(Type::array)) return list(value.elements(), canonical);
  if (!value.given()) return "null";
  std::map<std::string_view, Value> sorted;
  for (const Member member : value.members()) sorted.emplace(member.key, member.value);
  Members members;
  for (const auto& [key, part] : sorted) members.named(key, canonical(part));
  return members.object();
}

void Owned::add_copy(Value value) {
  if (!value.exists()) return;
  for (const Node& node : std::span(&value.node(), value.node().next())) {
    Node& copy = tape_.emplace_back(node);
    if (node.type == Type::string || node.is_oversized()) keep(copy, {node.characters, node.size});
  }
}

Owned parse(std::string_view text) {
  Reader reader;
  Owned owned;
  owned.add_copy(reader.read(text).root);
  return owned;
}

std::vector<std::string> strings_of(Value value) {
  if (value.is(Type::string)) return {std::string(value.string())};
  std::vector<std::string> strings;
  for (const Value element : value.elements()) {
    if (element.is(Type::string)) strings.emplace_back(element.string());
  }
  return strings;
}

}  // namespace callgate::json
