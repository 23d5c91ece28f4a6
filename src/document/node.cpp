#include "callgate/document/node.h"

#include <unordered_map>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/base/units.h"
#include "callgate/json/reader.h"
#include "formats.h"

namespace callgate::document {

Place Locator::at(std::size_t offset) {
  offset = std::min(offset, text_.size());
  if (offset < offset_) *this = Locator(text_);
  for (; offset_ < offset; ++offset_) {
    if (text_[offset_] == '\n') {
      place_ = {place_.line + 1, 1};
    } else {
      place_.column += static_cast<std::uint32_t>(text::count_characters(text_.substr(offset_, 1)));
    }
  }
  return place_;
}

void drop_repeated_keys(Node& map, Report& report) {
  if (map.entries.size() < 2) return;
  std::unordered_map<std::string, Place> seen;
  std::erase_if(map.entries, [&](const Entry& entry) {
    const auto [first, is_new] = seen.emplace(entry.key, entry.place);
    if (!is_new) {
      report.mistake(entry.place, "{} is given twice, first on line {}; merge the two",
                     text::quote(entry.key), first->second.line);
    }
    return !is_new;
  });
}

NodePtr parse(std::string_view bytes, Report& report) {
  if (bytes.size() > kMaxFileSize) {
    report.mistake({}, "the file is larger than the limit of {}; use patterns for families of tools",
                   format_size(kMaxFileSize));
    return nullptr;
  }
  auto text = decode(bytes, report);
  if (!text) return nullptr;
  const auto content = text::trim(*text);
  NodePtr root;
  if (content.starts_with("```")) {
    report.mistake({}, "the file begins with a Markdown fence; remove the ``` lines");
  } else if (!content.empty()) {
    const bool is_json = text::lower(report.file()).ends_with(".json") ||
                         (content.starts_with('{') && json::Reader().well_formed(content));
    root = is_json ? parse_json(std::move(*text), report) : parse_yaml(*text, report);
  }
  if (root && !root->is(Node::Kind::null)) return root;
  if (report.mistakes() == 0) report.mistake({}, "the file is empty; write at least one key");
  return nullptr;
}

}  // namespace callgate::document
