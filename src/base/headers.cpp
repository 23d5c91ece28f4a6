#include "callgate/base/headers.h"

#include <algorithm>

#include "callgate/base/units.h"

namespace callgate {

void Headers::add(std::string_view name, std::string_view value) {
  const Iterator::Sizes sizes{static_cast<std::uint32_t>(name.size()),
                              static_cast<std::uint32_t>(value.size())};
  records_.append(std::string_view(reinterpret_cast<const char*>(&sizes), sizeof(sizes)), name, value);
}

void Headers::clear() {
  records_.clear(kKiB);
}

void append_field(Buffer& head, std::string_view name, std::string_view value) {
  head.append(name, ": ", value, "\r\n");
}

bool is_header_name(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
    return c > ' ' && c < 0x7F && !text::contains("\"(),/:;<=>?@[\\]{}", {&c, 1});
  });
}

bool is_header_value(std::string_view value) {
  return std::none_of(value.begin(), value.end(),
                      [](char c) { return (static_cast<unsigned char>(c) < ' ' && c != '\t') || c == 0x7F; });
}

MediaType parse_media_type(std::string_view content_type) {
  const auto end = content_type.find(';');
  MediaType type{text::trim(content_type.substr(0, end)), true};
  if (end == std::string_view::npos) return type;
  for (const auto parameter : text::split(content_type.substr(end + 1), ';')) {
    // `charset*=` and its like count too: some servers decode them.
    if (!text::istarts_with(text::trim(parameter), "charset")) continue;
    auto value = text::trim(parameter.substr(parameter.find('=') + 1));
    if (value.size() > 1 && value.front() == '"' && value.back() == '"')
      value = value.substr(1, value.size() - 2);
    type.utf8 = type.utf8 && (text::iequals(value, "utf-8") || text::iequals(value, "utf8"));
  }
  return type;
}

}  // namespace callgate
