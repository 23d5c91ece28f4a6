#include <fmt/format.h>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "formats.h"

namespace callgate::document {
namespace {

using namespace std::string_view_literals;

struct Wide {
  std::size_t width;
  bool big_endian;
};

/// Recognises UTF-16 and UTF-32 as YAML does: by a byte order mark, or by the zeros beside a first ASCII
/// letter.
std::optional<Wide> wide_encoding(std::string_view bytes) {
  if (bytes.size() < 2) return std::nullopt;
  if (bytes.starts_with("\0\0"sv)) return Wide{4, true};
  if (bytes.size() >= 4 && bytes.substr(2, 2) == "\0\0"sv) return Wide{4, false};
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return Wide{2, true};
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return Wide{2, false};
  return std::nullopt;
}

std::optional<std::string> widen_to_utf8(std::string_view bytes, Wide wide) {
  if (bytes.size() % wide.width != 0) return std::nullopt;
  const auto take_unit = [&] {
    char32_t unit = 0;
    for (std::size_t i = 0; i < wide.width; ++i) {
      unit = (unit << 8U) | static_cast<unsigned char>(bytes[wide.big_endian ? i : wide.width - 1 - i]);
    }
    bytes.remove_prefix(wide.width);
    return unit;
  };
  std::string utf8;
  while (!bytes.empty()) {
    char32_t code = take_unit();
    if (code >= 0xD800 && code < 0xDC00 && !bytes.empty()) {
      const char32_t low = take_unit();
      if (low < 0xDC00 || low > 0xDFFF) return std::nullopt;
      code = 0x10000 + ((code - 0xD800) << 10U) + (low - 0xDC00);
    }
    if ((code >= 0xD800 && code < 0xE000) || code > 0x10FFFF) return std::nullopt;
    text::append_utf8(utf8, code);
  }
  return utf8;
}

std::optional<std::string> normalise(std::string_view rest, Report& report) {
  std::string text;
  text.reserve(rest.size());
  rest = text::without_byte_order_mark(rest);
  while (!rest.empty()) {
    const auto next = text::first_character(rest);
    if (!next.valid || (next.code < ' ' && !text::is_space(rest.front()))) {
      const auto byte = static_cast<unsigned char>(rest.front());
      report.mistake(Locator(text).at(text.size()),
                     next.valid
                         ? fmt::format("the control character 0x{:02X} cannot stand here; remove it", byte)
                         : fmt::format("the byte 0x{:02X} is not UTF-8; save the file as UTF-8", byte));
      return std::nullopt;
    }
    if (next.code != '\r') {
      text += rest.substr(0, next.size);
    } else if (!rest.starts_with("\r\n")) {
      text += '\n';
    }
    rest.remove_prefix(next.size);
  }
  return text;
}

}  // namespace

std::optional<std::string> decode(std::string_view bytes, Report& report) {
  const auto wide = wide_encoding(bytes);
  if (!wide) return normalise(bytes, report);
  if (const auto utf8 = widen_to_utf8(bytes, *wide)) return normalise(*utf8, report);
  report.mistake({}, "the file starts like UTF-{} but is not; save it as UTF-8", wide->width * 8);
  return std::nullopt;
}

}  // namespace callgate::document
