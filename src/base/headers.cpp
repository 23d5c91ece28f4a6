#include "callgate/base/headers.h"

#include <algorithm>
#include <array>

#include "callgate/base/units.h"

namespace callgate {

std::optional<std::string_view> Headers::search(std::string_view name) const {
  for (const Header header : *this) {
    if (text::iequals(header.name, name)) return header.value;
  }
  return std::nullopt;
}

void Headers::clear() {
  shapes_ = 0;
  callgate::clear(records_, kKiB);
}

void append_field(Buffer& head, std::string_view name, std::string_view value) {
  append(head, name, ": ", value, "\r\n");
}

std::size_t token_prefix(std::string_view text) {
  static constexpr auto kIsToken = [] {
    std::array<bool, 256> table{};
    for (char c = '!'; c <= '~'; ++c)
      table.at(static_cast<std::size_t>(c)) = !text::contains("\"(),/:;<=>?@[\\]{}", {&c, 1});
    return table;
  }();
  const auto end =
      std::find_if(text.begin(), text.end(), [](char c) { return !kIsToken[static_cast<unsigned char>(c)]; });
  return static_cast<std::size_t>(end - text.begin());
}

bool is_header_name(std::string_view name) {
  return !name.empty() && token_prefix(name) == name.size();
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

std::vector<std::string_view> cookies_named(const Headers& headers, std::string_view name) {
  std::vector<std::string_view> values;
  for (const auto pair : text::split(headers.find("Cookie").value_or(""), ';')) {
    if (const auto cookie = text::trim(pair); cookie.starts_with(std::string(name) + "="))
      values.push_back(cookie.substr(name.size() + 1));
  }
  return values;
}

}  // namespace callgate
