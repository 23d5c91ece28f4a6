#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace callgate::json {

enum class Type : std::uint8_t { missing, null, boolean, number, string, array, object };

/// How a number is held. An integer beyond 64 bits or a number beyond a double is `oversized`, and has
/// only its spelling, in `characters`.
enum class Form : std::uint8_t { integer, large_integer, real, oversized };

/// One entry of a document's tape. A container is followed by its contents; an object's alternate key and
/// value.
struct Node {
  Type type = Type::missing;
  Form form = Form::integer;
  std::uint32_t size = 0;  ///< bytes of a string, or elements or members of a container
  union {
    std::uint64_t extent = 0;  ///< nodes in a container, itself included
    const char* characters;
    bool boolean;
    std::int64_t integer;
    std::uint64_t large_integer;
    double real;
  };

  [[nodiscard]] bool is_oversized() const { return form == Form::oversized; }
  [[nodiscard]] const Node* next() const { return this + (type >= Type::array ? extent : 1); }
};

inline constexpr Node kMissing{};

template <typename Item>
class Range;
struct Member;

/// A view of a parsed value. Asking for what is not there gives a missing value, never an error.
class Value {
 public:
  Value() = default;
  explicit Value(const Node* node) : node_(node) {}

  [[nodiscard]] const Node& node() const { return *node_; }
  [[nodiscard]] Type type() const { return node_->type; }
  [[nodiscard]] bool is(Type type) const { return node_->type == type; }
  [[nodiscard]] bool exists() const { return !is(Type::missing); }
  /// Neither missing nor null.
  [[nodiscard]] bool given() const { return type() > Type::null; }
  [[nodiscard]] bool is_true() const { return is(Type::boolean) && node_->boolean; }
  [[nodiscard]] std::size_t size() const { return node_->size; }

  /// Decoded. Empty for any other type.
  [[nodiscard]] std::string_view string() const {
    return is(Type::string) ? std::string_view(node_->characters, node_->size) : std::string_view();
  }

  /// Drops any fraction. Gives nothing for any other type, or beyond 2^53.
  [[nodiscard]] std::optional<std::int64_t> whole_number() const {
    constexpr double kLargest = 0x1p53;
    if (!is(Type::number) || (node_->form != Form::integer && node_->form != Form::real)) return std::nullopt;
    const double number = node_->form == Form::real ? node_->real : static_cast<double>(node_->integer);
    return number > -kLargest && number < kLargest ? std::optional(static_cast<std::int64_t>(number))
                                                   : std::nullopt;
  }

  /// It is inlined, so that the compiler knows the length of a literal key.
  [[nodiscard, gnu::always_inline]] inline Value operator[](std::string_view key) const;
  [[nodiscard]] Range<Value> elements() const;
  [[nodiscard]] Range<Member> members() const;

 private:
  const Node* node_ = &kMissing;
};

struct Member {
  explicit Member(const Node* node) : key(node->characters, node->size), value(node + 1) {}
  std::string_view key;
  Value value;
};

template <typename Item>
class Range {
 public:
  struct Iterator {
    const Node* node;
    Item operator*() const { return Item(node); }
    void operator++() { node = (std::is_same_v<Item, Member> ? node + 1 : node)->next(); }
    bool operator==(const Iterator&) const = default;
  };

  Range(const Node* container, Type type)
      : begin_{container + 1}, end_{container->type == type ? container->next() : container + 1} {}
  [[nodiscard]] Iterator begin() const { return begin_; }
  [[nodiscard]] Iterator end() const { return end_; }

 private:
  Iterator begin_;
  Iterator end_;
};

inline Range<Value> Value::elements() const {
  return {node_, Type::array};
}
inline Range<Member> Value::members() const {
  return {node_, Type::object};
}

inline Value Value::operator[](std::string_view key) const {
  for (const Member member : members()) {
    if (member.key.size() == key.size() &&
        std::char_traits<char>::compare(member.key.data(), key.data(), key.size()) == 0)
      return member.value;
  }
  return {};
}

}  // namespace callgate::json
