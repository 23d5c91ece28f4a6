#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/json/value.h"

namespace callgate::json {

/// A value that owns its memory, built in the order of its text.
class Owned {
 public:
  Owned() = default;
  Owned(Owned&&) noexcept = default;
  Owned& operator=(Owned&&) noexcept = default;

  /// Missing until something is added.
  [[nodiscard]] Value value() const { return tape_.empty() ? Value() : Value(tape_.data()); }

  void add_null() { add_node(Type::null); }
  void add_boolean(bool value) { add_node(Type::boolean).boolean = value; }
  void add_integer(std::int64_t value) { add_node(Type::number).integer = value; }
  /// `token` is a number in JSON's grammar.
  void add_number(std::string_view token);
  /// An object's key is added with this too.
  void add_string(std::string_view value) { keep(add_node(Type::string), value); }
  void add_copy(Value value);
  /// Begins a container of `size` elements or members. close() takes the result.
  std::size_t open(Type type, std::size_t size);
  void close(std::size_t opened) { tape_[opened].extent = tape_.size() - opened; }

 private:
  Node& add_node(Type type);
  void keep(Node& node, std::string_view characters);

  std::vector<Node> tape_;
  std::forward_list<std::string> strings_;
};

/// Missing unless a Reader would accept `text`. For documents that are kept, off the hot path.
Owned parse(std::string_view text);

/// A list's strings, or a lone one.
std::vector<std::string> strings_of(Value value);

/// JSON text that is the same for equal values: keys are sorted, and each number has one spelling.
std::string canonical(Value value);

}  // namespace callgate::json
