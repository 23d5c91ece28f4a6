#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// ASCII-minded helpers for protocol words and messages. See unicode.h for names that people choose.
namespace callgate::text {

constexpr bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}
constexpr bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}
constexpr bool is_letter(char c) {
  return is_lower(c) || is_upper(c);
}
constexpr char lower(char c) {
  return is_upper(c) ? static_cast<char>(c + ('a' - 'A')) : c;
}
constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

constexpr bool have_same_letters(std::string_view a, std::string_view b) {
  return a == b ||
         std::equal(a.begin(), a.end(), b.begin(), [](char x, char y) { return lower(x) == lower(y); });
}

/// Most words differ in length, and that much is worth deciding in place.
[[gnu::always_inline]] constexpr bool iequals(std::string_view a, std::string_view b) {
  return a.size() == b.size() && have_same_letters(a, b);
}

[[gnu::always_inline]] constexpr bool istarts_with(std::string_view text, std::string_view prefix) {
  return text.size() >= prefix.size() && (prefix.empty() || lower(text.front()) == lower(prefix.front())) &&
         iequals(text.substr(0, prefix.size()), prefix);
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <typename Words = std::initializer_list<std::string_view>>
bool is_among(std::string_view word, const Words& words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

template <typename Words, typename Others>
bool overlap(const Words& words, const Others& others) {
  return std::find_first_of(words.begin(), words.end(), others.begin(), others.end()) != words.end();
}

std::string join(std::span<const std::string> words, std::string_view separator);
std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// Decimal digits and nothing else.
std::optional<std::uint64_t> parse_unsigned(std::string_view digits);

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string_view> nearest(std::string_view word, std::span<const std::string_view> candidates);

/// "a, b or c".
std::string one_of(std::span<const std::string_view> words);

/// Lets unordered containers of strings be searched by view.
struct Hash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};

}  // namespace callgate::text
