#pragma once

#include <string>
#include <string_view>

namespace callgate::text {

inline constexpr char32_t kReplacement = 0xFFFD;
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

struct Character {
  char32_t code;  ///< kReplacement when not valid
  std::size_t size;
  bool valid;
};

/// The first character of `text`, which must not be empty. A bad byte is one invalid character.
Character first_character(std::string_view text);
void append_utf8(std::string& out, char32_t code);
std::size_t count_characters(std::string_view utf8);

/// In Unicode's form NFC, in which an accent is joined to its letter. What is not UTF-8 stays as it is.
std::string composed(const std::string& text);

/// Folds letter case at least as widely as Go, Java, .NET and Python do when they ignore it.
std::string fold_case(std::string_view text);
bool fold_alike(std::string_view a, std::string_view b);
inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  if (a.empty() || b.empty()) return a.empty() && b.empty();
  // An ASCII character folds to one ASCII character, so most pairs are told apart by their first.
  const auto first = static_cast<unsigned char>(a.front());
  const auto other = static_cast<unsigned char>(b.front());
  return ((first | other) >= 0x80 || (first | 0x20U) == (other | 0x20U)) && fold_alike(a, b);
}

/// White space, controls and invisible format characters: whatever some server might strip from a name.
bool is_blank(char32_t code);
/// True of blanks, and of the marks and fillers that are drawn as nothing and can hide a text.
bool is_unseen(char32_t code);
std::string_view trim_blanks(std::string_view text);

/// Safe on one line of a terminal: controls, direction changes and bad bytes become escapes.
std::string printable(std::string_view text);

/// At most `limit` bytes of `text`, cut between characters, with "..." if any were lost.
std::string excerpt(std::string_view text, std::size_t limit);

/// A printable excerpt in double quotes, for words from outside in a message.
///
/// Like other functions that only a refusal or a failure needs, it is `cold`: the compiler then moves the
/// code that leads to it out of the way of ordinary calls.
[[gnu::cold]] std::string quote(std::string_view text);

}  // namespace callgate::text
