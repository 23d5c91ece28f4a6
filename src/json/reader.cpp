#include "callgate/json/reader.h"

#include <simdjson.h>

#include <algorithm>
#include <vector>

#include "callgate/base/units.h"
#include "callgate/json/repair.h"

namespace callgate::json {

class Reader::Parser {
 public:
  Reading read(std::string_view text) {
    simdjson::dom::element root;
    if (!parse(text, root)) return reading_;
    used_ = 0;
    numbers_seen_ = 0;
    oversized_seen_ = 0;
    add(root, 1);
    if (reading_.fault == Fault::none) reading_.root = Value(tape_.data());
    return reading_;
  }

  bool parse(std::string_view text, simdjson::dom::element& root) {
    reading_ = {};
    oversized_.clear();
    auto error = text.empty() ? simdjson::EMPTY : simd_.parse(text.data(), text.size()).get(root);
    if (error == simdjson::NUMBER_ERROR || error == simdjson::STRING_ERROR) {
      Repaired repaired = repair(text);
      oversized_ = std::move(repaired.oversized);
      reading_.repaired = true;
      error = simd_.parse(repaired.text.data(), repaired.text.size()).get(root);
    }
    switch (error) {
      case simdjson::SUCCESS: return true;
      case simdjson::UTF8_ERROR: reading_.fault = Fault::encoding; return false;
      case simdjson::DEPTH_ERROR: reading_.fault = Fault::too_deep; return false;
      default: reading_.fault = Fault::syntax; return false;
    }
  }

  [[nodiscard]] std::size_t capacity() const { return simd_.capacity(); }

 private:
  using Kind = simdjson::dom::element_type;

  [[gnu::always_inline]] void add(simdjson::dom::element element, std::size_t depth) {
    switch (element.type()) {
      case Kind::STRING: add_string(element.get_string().value_unsafe()); break;
      case Kind::INT64: add_integer(element.get_int64().value_unsafe()); break;
      case Kind::UINT64:
        add_number(Form::large_integer).large_integer = element.get_uint64().value_unsafe();
        break;
      case Kind::DOUBLE: add_number(Form::real).real = element.get_double().value_unsafe(); break;
      case Kind::BOOL: add_node(Type::boolean).boolean = element.get_bool().value_unsafe(); break;
      case Kind::NULL_VALUE: add_node(Type::null); break;
      case Kind::ARRAY:
      case Kind::OBJECT: add_container(element, depth); break;
    }
  }

  [[gnu::always_inline]] Node& add_node(Type type) {
    if (used_ == tape_.size()) [[unlikely]] {
      tape_.resize(used_ + (used_ / 2) + 64);
    }
    Node& node = tape_[used_++] = Node();
    node.type = type;
    return node;
  }

  void add_string(std::string_view string) {
    Node& node = add_node(Type::string);
    node.size = static_cast<std::uint32_t>(string.size());
    node.characters = string.data();
  }

  Node& add_number(Form form) {
    Node& node = add_node(Type::number);
    node.form = form;
    ++numbers_seen_;
    return node;
  }

  /// The repair has put a 0 in place of each oversized number.
  void add_integer(std::int64_t value) {
    if (oversized_seen_ == oversized_.size() || oversized_[oversized_seen_].number != numbers_seen_)
        [[likely]] {
      add_number(Form::integer).integer = value;
      return;
    }
    const std::string& spelling = oversized_[oversized_seen_++].spelling;
    Node& node = add_number(Form::oversized);
    node.size = static_cast<std::uint32_t>(spelling.size());
    node.characters = spelling.data();
  }

  [[gnu::flatten]] void add_container(simdjson::dom::element element, std::size_t depth) {
    if (depth > kMaxDepth) {
      reading_.fault = Fault::too_deep;
      return;
    }
    const std::size_t start = used_;
    std::uint32_t size = 0;
    if (element.is_array()) {
      add_node(Type::array);
      const simdjson::dom::array array = element.get_array().value_unsafe();
      for (const auto child : array) {
        add(child, depth + 1);
        ++size;
      }
    } else {
      add_node(Type::object);
      std::uint64_t seen = 0;
      bool may_repeat = false;
      const simdjson::dom::object object = element.get_object().value_unsafe();
      for (const auto [key, child] : object) {
        add_string(key);
        add(child, depth + 1);
        // Keys that differ in length or in their ends get different bits, and most objects have no others.
        const std::uint64_t bit =
            std::uint64_t{1} << (key.empty() ? 0
                                             : (key.size() + (3UL * static_cast<unsigned char>(key.front())) +
                                                (7UL * static_cast<unsigned char>(key.back()))) %
                                                   64);
        may_repeat = may_repeat || (seen & bit) != 0;
        seen |= bit;
        ++size;
      }
      if (may_repeat) check_keys(object);
    }
    tape_[start].size = size;
    tape_[start].extent = used_ - start;
  }

  /// Sorting bounds the cost of a huge object, where a hash table could be flooded.
  void check_keys(simdjson::dom::object object) {
    constexpr std::size_t kFewKeys = 12;
    keys_.clear();
    for (const auto member : object) keys_.push_back(member.key);
    const auto first = keys_.begin();
    auto repeated = first;
    if (keys_.size() > kFewKeys) {
      std::sort(first, keys_.end());
      repeated = std::adjacent_find(first, keys_.end());
    } else {
      while (repeated != keys_.end() && std::find(first, repeated, *repeated) == repeated) ++repeated;
    }
    if (repeated != keys_.end() && reading_.fault == Fault::none) {
      reading_.fault = Fault::duplicate_key;
      reading_.repeated = *repeated;
    }
  }

  simdjson::dom::parser simd_;
  std::vector<Node> tape_;
  std::size_t used_ = 0;
  std::vector<std::string_view> keys_;
  std::vector<Oversized> oversized_;
  std::size_t oversized_seen_ = 0;
  std::size_t numbers_seen_ = 0;
  Reading reading_;
};

Reader::Reader() : parser_(std::make_unique<Parser>()) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

Reading Reader::read(std::string_view text) {
  return parser_->read(text);
}

bool Reader::well_formed(std::string_view text) {
  simdjson::dom::element root;
  return parser_->parse(text, root);
}

void Reader::shrink() {
  if (parser_->capacity() > 256 * kKiB) parser_ = std::make_unique<Parser>();
}

}  // namespace callgate::json
