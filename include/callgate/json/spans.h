#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/base/buffer.h"

/// Finds and replaces parts of JSON text without touching the rest, so numbers and escapes keep their
/// spelling. On text that is not well formed the results mean nothing, but stay within it.
namespace callgate::json {

struct Span {
  std::string key;  ///< decoded
  std::string_view key_text;
  std::string_view value;
};

/// Empty unless `text` is an object.
std::vector<Span> member_spans(std::string_view text);
/// Like member_spans(), but fills a vector that the caller can reuse.
void read_members(std::string_view text, std::vector<Span>& members);
/// Empty unless `text` is an array.
std::vector<std::string_view> element_spans(std::string_view text);
/// The value reached by these keys, or an empty view.
std::string_view find_span(std::string_view text, std::initializer_list<std::string_view> keys);

struct Edit {
  std::string_view span;  ///< a view into the text being edited
  std::string replacement;
};

/// Applies edits that do not overlap. Those whose span was not found are skipped.
std::string splice(std::string_view text, std::vector<Edit> edits);

/// An object without its members of these keys.
std::string without(std::string_view object, std::initializer_list<std::string_view> keys);

/// An object in which `key` has this value, given as JSON text. What is no object counts as an empty one.
std::string with(std::string_view object, std::string_view key, std::string_view value);

/// The length of the string literal that `text` starts with.
std::size_t literal_size(std::string_view text);

/// The decoded value of a string literal. Empty if `literal` is not one.
std::string unquote(std::string_view literal);

/// A string literal in which nothing is invisible. Bytes that are not UTF-8 become U+FFFD.
std::string quote(std::string_view text);
/// How many of its first bytes need no escape and are ASCII.
std::size_t plain_prefix(std::string_view text);
void append_quoted(Buffer& literal, std::string_view text);

}  // namespace callgate::json
