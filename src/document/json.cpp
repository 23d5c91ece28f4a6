#include <nlohmann/json.hpp>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "formats.h"

namespace callgate::document {
namespace {

/// nlohmann/json says where and why text is not JSON, which simdjson does not.
bool check_syntax(std::string_view text, Report& report) {
  try {
    const auto keep_nothing = [](int, nlohmann::json::parse_event_t, nlohmann::json&) { return false; };
    std::ignore = nlohmann::json::parse(text, keep_nothing);
    return true;
  } catch (const nlohmann::json::parse_error& error) {
    const std::string_view what = error.what();
    const std::size_t at = std::min(error.byte - 1, text.size());
    const bool last_comma = at < text.size() && text::contains("]}", text.substr(at, 1)) &&
                            text::trim(text.substr(0, at)).ends_with(',');
    report.mistake(Locator(text).at(at),
                   last_comma ? "JSON allows no comma after the last item; remove it"
                              : "this is not JSON: " + text::excerpt(what.substr(what.find(" - ") + 3), 160));
  } catch (const nlohmann::json::out_of_range&) {
    report.mistake({}, "a number in this file is too large; use a smaller one");
  }
  return false;
}

class JsonTreeBuilder {
 public:
  JsonTreeBuilder(std::string_view text, Report& report) : text_(text), locator_(text), report_(report) {}

  NodePtr build(std::string_view value, std::size_t depth) {
    auto node = std::make_shared<Node>(Node{.place = place_of(value)});
    if (depth > kMaxDepth) {
      report_.mistake(node->place, "values nest more than {} deep; flatten them", kMaxDepth);
    } else if (value.starts_with('{')) {
      node->kind = Node::Kind::map;
      for (auto& member : json::member_spans(value)) {
        node->entries.push_back(
            {std::move(member.key), place_of(member.key_text), build(member.value, depth + 1)});
      }
      drop_repeated_keys(*node, report_);
    } else if (value.starts_with('[')) {
      node->kind = Node::Kind::list;
      for (const auto element : json::element_spans(value)) node->items.push_back(build(element, depth + 1));
    } else if (value != "null") {
      node->kind = Node::Kind::scalar;
      node->quoted = value.starts_with('"');
      node->text = node->quoted ? json::unquote(value) : std::string(value);
    }
    return node;
  }

 private:
  Place place_of(std::string_view span) {
    return locator_.at(static_cast<std::size_t>(span.data() - text_.data()));
  }

  std::string_view text_;
  Locator locator_;
  Report& report_;
};

}  // namespace

NodePtr parse_json(std::string text, Report& report) {
  blank_comments(text);
  if (text::trim(text).empty() || !check_syntax(text, report)) return nullptr;
  return JsonTreeBuilder(text, report).build(text::trim(text), 1);
}

}  // namespace callgate::document
