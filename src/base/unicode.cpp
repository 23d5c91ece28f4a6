#include "callgate/base/unicode.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "callgate/base/text.h"

namespace callgate::text {
namespace {

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

bool is_continuation(char c) {
  return (static_cast<unsigned char>(c) & 0xC0U) == 0x80;
}

utf8proc_category_t category(char32_t code) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(code));
}

bool is_invisible(char32_t code) {
  const auto kind = category(code);
  return kind == UTF8PROC_CATEGORY_CC || kind == UTF8PROC_CATEGORY_CF || kind == UTF8PROC_CATEGORY_ZL ||
         kind == UTF8PROC_CATEGORY_ZP;
}

}  // namespace

Character first_character(std::string_view text) {
  if (const auto byte = static_cast<unsigned char>(text.front()); byte < 0x80) return {byte, 1, true};
  utf8proc_int32_t code = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (size <= 0) return {kReplacement, 1, false};
  return {static_cast<char32_t>(code), static_cast<std::size_t>(size), true};
}

void append_utf8(std::string& out, char32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  out.append(bytes.begin(), bytes.begin() + size);
}

std::size_t count_characters(std::string_view utf8) {
  return utf8.size() - static_cast<std::size_t>(std::count_if(utf8.begin(), utf8.end(), is_continuation));
}

std::string composed(const std::string& text) {
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> made(
      is_ascii(text) ? nullptr : utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())),
      std::free);
  return made ? reinterpret_cast<const char*>(made.get()) : text;
}

std::string fold_case(std::string_view text) {
  if (is_ascii(text)) return lower(text);
  std::string folded;
  while (!text.empty()) {
    const Character next = first_character(text);
    text.remove_prefix(next.size);
    // The trip through upper case joins the dotless and dotted i to `i`, as Java does.
    const auto simple = utf8proc_tolower(utf8proc_toupper(static_cast<utf8proc_int32_t>(next.code)));
    std::array<utf8proc_int32_t, 8> full{};
    const auto count = utf8proc_decompose_char(simple, full.data(), full.size(), UTF8PROC_CASEFOLD, nullptr);
    for (utf8proc_ssize_t i = 0; i < count; ++i) {
      append_utf8(folded, static_cast<char32_t>(full.at(static_cast<std::size_t>(i))));
    }
  }
  return folded;
}

bool fold_alike(std::string_view a, std::string_view b) {
  // Folding changes a length by at most this factor, so a huge key costs nothing to tell from a short one.
  constexpr std::size_t kMostGrowth = 9;
  if (a.size() > b.size() * kMostGrowth || b.size() > a.size() * kMostGrowth) return false;
  return is_ascii(a) && is_ascii(b) ? iequals(a, b) : fold_case(a) == fold_case(b);
}

bool is_blank(char32_t code) {
  return is_invisible(code) || category(code) == UTF8PROC_CATEGORY_ZS;
}

bool is_unseen(char32_t code) {
  constexpr char32_t kBlankBraille = 0x2800;
  return is_blank(code) || code == kBlankBraille ||
         utf8proc_get_property(static_cast<utf8proc_int32_t>(code))->ignorable != 0;
}

std::string_view trim_blanks(std::string_view text) {
  while (!text.empty() && is_blank(first_character(text).code))
    text.remove_prefix(first_character(text).size);
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && is_continuation(text[last])) --last;
    if (!is_blank(first_character(text.substr(last)).code)) break;
    text = text.substr(0, last);
  }
  return text;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (!next.valid) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else if (next.code == '\n') {
      shown += "\\n";
    } else if (next.code == '\t') {
      shown += "\\t";
    } else if (is_invisible(next.code)) {
      shown += fmt::format("\\u{{{:x}}}", static_cast<std::uint32_t>(next.code));
    } else {
      shown += text.substr(0, next.size);
    }
    text.remove_prefix(next.size);
  }
  return shown;
}

std::string excerpt(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  while (limit > 0 && is_continuation(text[limit])) --limit;
  return std::string(text.substr(0, limit)) + "...";
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 128;
  return '"' + boost::replace_all_copy(printable(excerpt(text, kLongest)), "\"", "\\\"") + '"';
}

}  // namespace callgate::text
