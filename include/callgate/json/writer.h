#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/base/buffer.h"
#include "callgate/base/text.h"
#include "callgate/json/spans.h"

namespace callgate::json {

/// Writes an object's members in order. Keys are literals that need no escaping.
class Members {
 public:
  Members() = default;
  Members(const Members& other) { add(other); }
  Members(Members&&) noexcept = default;
  Members& operator=(const Members& other) { return *this = Members(other); }
  Members& operator=(Members&&) noexcept = default;

  Members& text(std::string_view key, std::string_view value);
  /// For callgate's own words, which need no escaping.
  [[gnu::always_inline]] Members& word(std::string_view key, std::string_view value) {
    separate();
    append(written_, "\"", key, "\":\"", value, "\"");
    return *this;
  }
  /// Leaves the member out if `value` is empty.
  Members& text_if_any(std::string_view key, std::string_view value) {
    return value.empty() ? *this : text(key, value);
  }
  Members& text_or_null(std::string_view key, std::string_view value) {
    return value.empty() ? raw(key, "null") : text(key, value);
  }
  template <std::integral Integer>
  Members& number(std::string_view key, Integer value) {
    return raw(key, view(fmt::format_int(value)));
  }
  [[gnu::always_inline]] Members& flag(std::string_view key, bool value) {
    return raw(key, value ? "true" : "false");
  }
  Members& texts(std::string_view key, const std::vector<std::string>& values);
  [[gnu::always_inline]] Members& raw(std::string_view key, std::string_view json) {
    separate();
    append(written_, "\"", key, "\":", json);
    return *this;
  }
  /// Like raw(), for a key that is not callgate's own.
  Members& named(std::string_view key, std::string_view json);
  Members& add(const Members& more);
  void reserve(std::size_t bytes) { written_.reserve(bytes); }
  void clear() { written_.clear(); }

  /// Gives the members without the object's braces.
  [[nodiscard]] std::string_view written() const { return view(written_); }
  [[nodiscard]] std::string object() const;

 private:
  [[gnu::always_inline]] void separate() {
    if (written_.size() > 0) append(written_, ",");
  }

  Buffer written_;
};

/// An array of the JSON text that `write` makes of each item.
template <typename Items, typename Write>
std::string list(const Items& items, const Write& write) {
  std::string all = "[";
  for (const auto& item : items) all.append(all.size() > 1 ? "," : "").append(write(item));
  return all + "]";
}

enum class Layout : std::uint8_t { one_line, indented };

/// Well-formed JSON for a person to read. Numbers keep their spelling, and strings are written as quote()
/// does, so no escape hides a letter and nothing invisible stays so.
std::string restyle(std::string_view text, Layout layout);

}  // namespace callgate::json
