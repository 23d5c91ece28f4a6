#include "callgate/document/literal.h"

#include "callgate/base/text.h"
#include "callgate/json/repair.h"

namespace callgate::document {
namespace {

bool is_ambiguous_number(std::string_view written) {
  constexpr std::size_t kLongestHexInteger = 18;
  if (written.starts_with('-') || written.starts_with('+')) written.remove_prefix(1);
  const std::string word = text::lower(written);
  if (word == ".inf" || word == ".nan") return true;
  if (word.size() < 2 || word.front() != '0') return false;
  const bool has_radix =
      word.size() > 2 && word.size() <= kLongestHexInteger && text::contains("xob", word.substr(1, 1));
  return word.find_first_not_of(has_radix ? "0123456789abcdef" : "0123456789", has_radix ? 2 : 1) ==
         std::string::npos;
}

void add_scalar(json::Owned& out, const Node& node, Report& report) {
  if (node.quoted) {
    out.add_string(node.text);
  } else if (text::iequals(node.text, "true") || text::iequals(node.text, "false")) {
    out.add_boolean(text::iequals(node.text, "true"));
  } else if (const auto number = as_json_number(node.text); !number.empty()) {
    out.add_number(number);
  } else {
    if (is_ambiguous_number(node.text)) {
      report.mistake(node.place, "{} could be a number or text; write it in plain decimal, or in quotes",
                     node.text);
    }
    out.add_string(node.text);
  }
}

void add(json::Owned& out, const Node& node, Report& report) {
  if (node.is(Node::Kind::null)) {
    out.add_null();
  } else if (node.is(Node::Kind::scalar)) {
    add_scalar(out, node, report);
  } else {
    const auto opened = out.open(node.is(Node::Kind::list) ? json::Type::array : json::Type::object,
                                 node.items.size() + node.entries.size());
    for (const NodePtr& item : node.items) add(out, *item, report);
    for (const Entry& entry : node.entries) {
      out.add_string(entry.key);
      add(out, *entry.value, report);
    }
    out.close(opened);
  }
}

}  // namespace

std::string as_json_number(std::string_view text) {
  std::string number = text.starts_with('-') ? "-" : "";
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.starts_with('.')) number += '0';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool groups = text[i] == '_' && i > 0 && i + 1 < text.size() && text::is_digit(text[i - 1]) &&
                        text::is_digit(text[i + 1]);
    if (!groups) number += text[i];
  }
  return !text.starts_with('-') && json::is_number(number) ? number : "";
}

json::Owned read_literal(const Node& node, Report& report) {
  json::Owned value;
  add(value, node, report);
  return value;
}

}  // namespace callgate::document
