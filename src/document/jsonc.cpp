#include "callgate/document/jsonc.h"

#include <algorithm>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "formats.h"

namespace callgate::document {
namespace {

/// Measures the comment, string or single character that `rest` begins with. A comment that never ends is
/// none.
std::size_t piece_size(std::string_view rest) {
  if (rest.starts_with("//")) return std::min(rest.find('\n'), rest.size());
  const auto close = rest.starts_with("/*") ? rest.find("*/", 2) : std::string_view::npos;
  if (close != std::string_view::npos) return close + 2;
  return rest.starts_with('"') ? json::literal_size(rest) : 1;
}

}  // namespace

void blank_comments(std::string& text) {
  for (auto at = text.begin(); at != text.end();) {
    const std::string_view rest(at, text.end());
    const auto end = at + static_cast<std::ptrdiff_t>(piece_size(rest));
    // The text is not JSON, and each further try would read all the rest.
    if (*at == '/' && end == at + 1) return;
    if (*at == '/') std::replace_if(at, end, [](char c) { return c != '\n'; }, ' ');
    at = end;
  }
}

std::string as_plain_json(std::string_view bytes) {
  const auto unmarked = text::without_byte_order_mark(bytes);
  std::string plain = std::string(bytes.size() - unmarked.size(), ' ').append(unmarked);
  blank_comments(plain);
  char* comma = nullptr;
  for (std::size_t at = 0; at < plain.size();) {
    char& first = plain[at];
    if ((first == '}' || first == ']') && comma != nullptr) *comma = ' ';
    if (!text::is_space(first)) comma = first == ',' ? &first : nullptr;
    at += first == '"' ? json::literal_size(std::string_view(plain).substr(at)) : 1;
  }
  return plain;
}

}  // namespace callgate::document
