#include "callgate/json/writer.h"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "callgate/base/text.h"
#include "callgate/json/owned.h"
#include "callgate/json/spans.h"

namespace callgate::json {
namespace {

[[gnu::always_inline]] inline std::array<char, 4> size_bytes(std::size_t size) {
  return std::bit_cast<std::array<char, 4>>(static_cast<std::uint32_t>(size));
}

/// A value's type, a size, and `bytes`.
[[gnu::always_inline]] inline void append_tagged(Buffer& out, Type type, std::size_t size,
                                                 std::string_view bytes) {
  const auto tag = static_cast<char>(type);
  out.append(std::string_view(&tag, 1), std::string_view(size_bytes(size).data(), 4), bytes);
}

[[gnu::always_inline]] inline bool sorts_before(const Node* key, const Node* other) {
  const std::string_view a = Value(key).string();
  const std::string_view b = Value(other).string();
  if (a.empty() || b.empty() || a.front() == b.front()) return a < b;
  return static_cast<unsigned char>(a.front()) < static_cast<unsigned char>(b.front());
}

void fingerprint(Buffer& out, Value value);

void fingerprint_members(Buffer& out, Value object) {
  std::array<const Node*, 16> few;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled before use
  std::vector<const Node*> many(object.size() > few.size() ? object.size() : 0);
  const std::span keys(many.empty() ? few.data() : many.data(), object.size());
  const Node* next = &object.node() + 1;
  for (const Node*& key : keys) key = std::exchange(next, (next + 1)->next());
  std::sort(keys.begin(), keys.end(), [](const Node* a, const Node* b) { return sorts_before(a, b); });
  for (const Node* key : keys) {
    out.append(std::string_view(size_bytes(key->size).data(), 4), Value(key).string());
    fingerprint(out, Value(key + 1));
  }
}

void fingerprint(Buffer& out, Value value) {
  const auto append_text = [&](std::string_view text) __attribute__((always_inline)) {
    append_tagged(out, value.type(), text.size(), text);
  };
  switch (value.type()) {
    case Type::missing:
    case Type::null: out.append("\x01"); break;
    case Type::boolean: out.append("\x02", value.is_true() ? "t" : "f"); break;
    case Type::string: append_text(value.string()); break;
    case Type::number:
      if (value.node().form == Form::integer) append_text(Digits(value.node().integer));
      if (value.node().form != Form::integer) append_text(canonical(value));
      break;
    case Type::array:
      append_tagged(out, Type::array, value.size(), {});
      for (const Value element : value.elements()) fingerprint(out, element);
      break;
    case Type::object: append_tagged(out, Type::object, value.size(), {}); fingerprint_members(out, value);
  }
}

/// The length of the string literal that `text` starts with.
std::size_t literal_size(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

}  // namespace

Members& Members::text(std::string_view key, std::string_view value) {
  return plain_prefix(value) == value.size() ? word(key, value) : raw(key, quote(value));
}

Members& Members::texts(std::string_view key, const std::vector<std::string>& values) {
  raw(key, "[");
  for (const std::string& value : values) written_.append(&value != values.data() ? "," : "", quote(value));
  written_.append("]");
  return *this;
}

Members& Members::add(const Members& more) {
  if (!more.written_.empty()) separate();
  written_.append(more.written_);
  return *this;
}

std::string Members::object() const {
  return std::string("{").append(written_) + "}";
}

std::string restyle(std::string_view text, Layout layout) {
  std::string out;
  std::size_t depth = 0;
  char last = 0;
  for (text = text::trim(text); !text.empty(); text = text::trim(text)) {
    const char c = text.front();
    const bool closes = c == '}' || c == ']';
    const bool opened = last == '{' || last == '[';
    if (closes && depth > 0) --depth;
    if (layout == Layout::indented && (last == ',' || opened != closes))
      out.append("\n").append(2 * depth, ' ');
    if (layout == Layout::indented && last == ':') out += ' ';
    const std::size_t size = c == '"' ? literal_size(text) : 1;
    if (c == '"') {
      append_quoted(out, unquote(text.substr(0, size)));
    } else {
      out += c;
    }
    if (c == '{' || c == '[') ++depth;
    last = c;
    text.remove_prefix(size);
  }
  return out;
}

void append_fingerprint(Buffer& out, Value value) {
  fingerprint(out, value);
}

}  // namespace callgate::json
