#include "callgate/json/spans.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "callgate/base/scan.h"
#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/reader.h"
#include "callgate/json/skipper.h"

namespace callgate::json {
namespace {

bool is_separator(char c) {
  return text::is_space(c) || c == ',' || c == ':';
}

/// Walks the items directly inside one container.
class Cursor {
 public:
  Cursor(std::string_view text, char opener) : text_(text::trim(text)) {
    at_ = text_.starts_with(opener) ? 1 : text_.size();
  }

  /// The next key or value. Empty at the end.
  std::string_view next() {
    while (at_ < text_.size() && is_separator(text_[at_])) ++at_;
    const std::size_t start = at_;
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c == '}' || c == ']' || is_separator(c)) break;
      if (c == '"') {
        at_ += literal_size(text_.substr(at_));
      } else {
        ++at_;
        if (c == '{' || c == '[') at_ += Skipper::in_container().feed(text_.substr(at_));
      }
    }
    return text_.substr(start, at_ - start);
  }

 private:
  std::string_view text_;
  std::size_t at_;
};

}  // namespace

void read_members(std::string_view text, std::vector<Span>& members) {
  members.clear();
  Cursor cursor(text, '{');
  for (auto key = cursor.next(); !key.empty(); key = cursor.next())
    members.push_back({unquote(key), key, cursor.next()});
}

std::vector<Span> member_spans(std::string_view text) {
  constexpr std::size_t kUsualMembers = 6;
  std::vector<Span> members;
  members.reserve(kUsualMembers);
  read_members(text, members);
  return members;
}

std::vector<std::string_view> element_spans(std::string_view text) {
  std::vector<std::string_view> elements;
  Cursor cursor(text, '[');
  for (auto element = cursor.next(); !element.empty(); element = cursor.next()) elements.push_back(element);
  return elements;
}

std::string_view find_span(std::string_view text, std::initializer_list<std::string_view> keys) {
  for (const auto wanted : keys) {
    Cursor cursor(text, '{');
    auto key = cursor.next();
    for (; !key.empty() && unquote(key) != wanted; key = cursor.next()) cursor.next();
    if (key.empty()) return {};
    text = cursor.next();
  }
  return text;
}

std::string splice(std::string_view text, std::vector<Edit> edits) {
  std::erase_if(edits, [](const Edit& edit) { return edit.span.data() == nullptr; });
  std::ranges::sort(edits, {}, [](const Edit& edit) { return edit.span.data(); });
  std::string edited;
  std::size_t size = text.size();
  for (const Edit& edit : edits) size += edit.replacement.size() - edit.span.size();
  edited.reserve(size);
  const char* from = text.begin();
  for (const Edit& edit : edits) {
    edited.append(from, edit.span.begin()).append(edit.replacement);
    from = edit.span.end();
  }
  edited.append(from, text.end());
  return edited;
}

std::string without(std::string_view object, std::initializer_list<std::string_view> keys) {
  std::string kept = "{";
  for (const Span& member : member_spans(object)) {
    if (!text::is_among(member.key, keys))
      kept.append(kept.size() > 1 ? "," : "").append(member.key_text).append(":").append(member.value);
  }
  return kept + "}";
}

std::string with(std::string_view object, std::string_view key, std::string_view value) {
  std::string all = without(object, {key});
  all.pop_back();
  return std::move(
      all.append(all.size() > 1 ? "," : "").append(quote(key)).append(":").append(value).append("}"));
}

std::size_t literal_size(std::string_view text) {
  // Most are short, and have no escape.
  const std::size_t at = text::find_byte(text, std::min<std::size_t>(1, text.size()),
                                         [](auto c) { return (c == '"') | (c == '\\'); });
  if (at < text.size() && text[at] == '"') return at + 1;
  return at + Skipper::in_string().feed(text.substr(at));
}

std::string unquote(std::string_view literal) {
  if (literal.size() < 2 || literal.front() != '"' || literal.back() != '"') return {};
  if (!text::contains(literal, "\\")) return std::string(literal.substr(1, literal.size() - 2));
  thread_local Reader reader;
  std::string decoded(reader.read(literal).root.string());
  reader.shrink();
  return decoded;
}

std::size_t plain_prefix(std::string_view text) {
  return text::find_byte(text, 0, [](auto c) { return (c < ' ') | (c > '~') | (c == '"') | (c == '\\'); });
}

void append_quoted(Buffer& literal, std::string_view text) {
  if (plain_prefix(text) == text.size()) {
    append(literal, "\"", text, "\"");
  } else {
    append(literal, quote(text));
  }
}

std::string quote(std::string_view text) {
  std::string literal = "\"";
  while (!text.empty()) {
    const std::size_t plain = plain_prefix(text);
    literal += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    const auto next = text::first_character(text);
    if (next.code == '"' || next.code == '\\') {
      literal += {'\\', text.front()};
    } else if (next.code == '\n') {
      literal += "\\n";
    } else if (next.code > 0xFFFF && text::is_unseen(next.code)) {
      const std::uint32_t beyond = next.code - 0x10000;
      literal += fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + (beyond >> 10U), 0xDC00 + (beyond & 0x3FFU));
    } else if (!next.valid || text::is_unseen(next.code)) {
      literal += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(next.code));
    } else {
      literal += text.substr(0, next.size);
    }
    text.remove_prefix(next.size);
  }
  return std::move(literal) + '"';
}

}  // namespace callgate::json
