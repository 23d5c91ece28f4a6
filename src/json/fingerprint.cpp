#include "callgate/json/fingerprint.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "callgate/base/units.h"
#include "callgate/json/owned.h"

namespace callgate::json {
namespace {

/// Each value is one of these, then a count unless it is a constant, and then its text or its parts.
enum class Tag : char { null, no, yes, natural, negative, other_number, string, array, object };

/// Any order will do, and this one seldom needs more than the sizes.
[[gnu::always_inline]] inline bool sorts_before(const Node* a, const Node* b) {
  if (a->size != b->size) return a->size < b->size;
  const std::string_view first(a->characters, a->size);
  const auto [mine, theirs] = std::mismatch(first.begin(), first.end(), b->characters);
  return mine != first.end() && static_cast<unsigned char>(*mine) < static_cast<unsigned char>(*theirs);
}

/// The place to write at is passed along, as a member would be loaded again after every byte.
class Fingerprinter {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the block is filled before use
  explicit Fingerprinter(const std::function<void(std::string_view)>& take) : take_(take) {}

  void run(Value value) { flush(add(block_.data(), value.node())); }

 private:
  static constexpr std::size_t kBlock = 4 * kKiB;
  /// A longer text goes to the taker from where it lies.
  static constexpr std::size_t kLongestCopied = 512;
  static constexpr std::size_t kFewKeys = 16;

  [[gnu::noinline]] char* flush(char* at) {
    take_({block_.data(), at});
    return block_.data();
  }

  /// Leaves room for a text that is copied.
  [[gnu::always_inline]] char* add_tag(char* at, Tag tag) {
    if (at > &block_[kBlock]) [[unlikely]]
      at = flush(at);
    *at = static_cast<char>(tag);
    return at + 1;
  }

  /// The count is a varint: seven bits a byte, lowest first.
  [[gnu::always_inline]] char* add_counted(char* at, Tag tag, std::uint64_t count) {
    at = add_tag(at, tag);
    for (; count >= 0x80; count >>= 7U) *at++ = static_cast<char>(count | 0x80U);
    *at = static_cast<char>(count);
    return at + 1;
  }

  [[gnu::always_inline]] char* add_text(char* at, Tag tag, std::string_view text) {
    at = add_counted(at, tag, text.size());
    if (text.size() <= kLongestCopied) [[likely]]
      return std::copy(text.begin(), text.end(), at);
    at = flush(at);
    take_(text);
    return at;
  }

  [[gnu::always_inline]] char* add_integer(char* at, std::int64_t number) {
    const auto bits = static_cast<std::uint64_t>(number);
    return number >= 0 ? add_counted(at, Tag::natural, bits) : add_counted(at, Tag::negative, ~bits);
  }

  /// A whole number is written as an integer, so that 1.0 equals 1.
  [[gnu::noinline]] char* add_other_number(char* at, const Node& number) {
    const bool is_integer = number.form == Form::real && std::trunc(number.real) == number.real &&
                            number.real >= -0x1p63 && number.real < 0x1p63;
    return is_integer ? add_integer(at, static_cast<std::int64_t>(number.real))
                      : add_text(at, Tag::other_number, canonical(Value(&number)));
  }

  [[gnu::always_inline]] char* add(char* at, const Node& node) {
    if (node.type == Type::string) return add_text(at, Tag::string, {node.characters, node.size});
    if (node.type == Type::number)
      return node.form == Form::integer ? add_integer(at, node.integer) : add_other_number(at, node);
    if (node.type == Type::object) return add_object(at, node);
    if (node.type == Type::array) return add_array(at, node);
    if (node.type == Type::boolean) return add_tag(at, node.boolean ? Tag::yes : Tag::no);
    return add_tag(at, Tag::null);
  }

  char* add_array(char* at, const Node& array) {
    at = add_counted(at, Tag::array, array.size);
    for (const Value element : Value(&array).elements()) at = add(at, element.node());
    return at;
  }

  [[gnu::always_inline]] char* add_members(char* at, std::span<const Node* const> keys) {
    at = add_counted(at, Tag::object, keys.size());
    for (const Node* key : keys) at = add(add_text(at, Tag::string, {key->characters, key->size}), key[1]);
    return at;
  }

  char* add_object(char* at, const Node& object) {
    if (object.size > kFewKeys) return add_large_object(at, object);
    std::array<const Node*, kFewKeys>
        keys;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled before use
    auto end = keys.begin();
    for (const Node* key = &object + 1; key != object.next(); key = key[1].next()) {
      auto place = end++;
      for (; place != keys.begin() && sorts_before(key, place[-1]); --place) *place = place[-1];
      *place = key;
    }
    return add_members(at, {keys.begin(), end});
  }

  [[gnu::noinline]] char* add_large_object(char* at, const Node& object) {
    std::vector<const Node*> keys;
    for (const Node* key = &object + 1; key != object.next(); key = key[1].next()) keys.push_back(key);
    std::sort(keys.begin(), keys.end(), [](const Node* a, const Node* b) { return sorts_before(a, b); });
    return add_members(at, keys);
  }

  const std::function<void(std::string_view)>& take_;
  /// A value that begins within kBlock fits.
  std::array<char, kBlock + 16 + kLongestCopied> block_;
};

}  // namespace

void fingerprint(Value value, const std::function<void(std::string_view piece)>& take) {
  Fingerprinter(take).run(value);
}

}  // namespace callgate::json
