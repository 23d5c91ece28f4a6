#include "callgate/json/reader.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "callgate/base/unicode.h"
#include "callgate/json/repair.h"

namespace callgate::json {

static_assert(kReadAhead >= simdjson::SIMDJSON_PADDING);

namespace {

/// Its AVX-512 code is slower on strings with many escapes, and lowers the clock for all else on the core.
void prefer_avx2() {
  const simdjson::implementation* avx2 = simdjson::get_available_implementations()["haswell"];
  if (avx2 != nullptr && avx2->supported_by_runtime_system()) simdjson::get_active_implementation() = avx2;
}

/// Versions of simdjson differ in their codes for a number or a string that they cannot hold.
bool may_be_repaired(simdjson::error_code error) {
  return error != simdjson::EMPTY && error != simdjson::UTF8_ERROR && error != simdjson::DEPTH_ERROR &&
         error != simdjson::TAPE_ERROR;
}

}  // namespace

class Reader::Parser {
 public:
  Parser() {
    static std::once_flag chosen;
    std::call_once(chosen, prefer_avx2);
  }

  Reading read(Source source) {
    if (!parse(source)) return reading_;
    const std::span<Node> nodes = convert();
    if (reading_.fault != Fault::none) return reading_;
    if (!oversized_.empty()) restore_oversized(nodes);
    reading_.root = Value(nodes.data());
    return reading_;
  }

  bool parse(Source source) {
    const std::string_view text = source.text;
    reading_ = {};
    oversized_.clear();
    // Later versions of simdjson skip a byte order mark, which JSON does not allow and a server may not skip.
    auto error = text.empty() || text.starts_with(text::kByteOrderMark)
                     ? simdjson::EMPTY
                     : simd_.parse(text.data(), text.size(), !source.has_room).error();
    if (error != simdjson::SUCCESS && may_be_repaired(error)) {
      Repaired repaired = repair(text);
      oversized_ = std::move(repaired.oversized);
      reading_.repaired = true;
      error = simd_.parse(repaired.text.data(), repaired.text.size()).error();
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
  /// A container whose end has not come yet.
  struct Open {
    Node* node;
    std::uint32_t items;
  };

  /// One pass over simdjson's tape, in the format of its doc/tape.md: each word has a letter for its type
  /// above 56 bits of payload.
  std::span<Node> convert() {
    constexpr std::uint64_t kPayload = (std::uint64_t{1} << 56U) - 1;
    const std::uint64_t* word = simd_.doc.tape.get();
    const auto* strings = reinterpret_cast<const char*>(simd_.doc.string_buf.get());
    // The first word gives the tape's length, and no word makes more than one node.
    if (tape_.size() < (*word & kPayload)) tape_.resize(*word & kPayload);

    Node* next = tape_.data();
    Open* outer = open_.data();
    Open inner{};
    for (++word;; ++word) {
      const auto letter = static_cast<char>(*word >> 56U);
      if (letter == '"') {
        std::uint32_t size = 0;
        const char* start = strings + (*word & kPayload);
        std::memcpy(&size, start, sizeof(size));
        *next++ = {.type = Type::string, .size = size, .characters = start + sizeof(size)};
      } else if (letter == '{' || letter == '[') {
        if (outer == open_.end()) {
          reading_.fault = Fault::too_deep;
          return {};
        }
        *outer++ = std::exchange(inner, {next});
        *next++ = {.type = letter == '{' ? Type::object : Type::array};
        continue;
      } else if (letter == '}' || letter == ']') {
        close(inner, next);
        inner = *--outer;
      } else if (letter == 'r') {
        return {tape_.data(), next};
      } else {
        *next++ = scalar(letter, word);
      }
      ++inner.items;
    }
  }

  /// A number's bits are in the next word, which it takes.
  [[gnu::always_inline]] static Node scalar(char letter, const std::uint64_t*& word) {
    if (letter == 'l') return {.type = Type::number, .integer = std::bit_cast<std::int64_t>(*++word)};
    if (letter == 't' || letter == 'f') return {.type = Type::boolean, .boolean = letter == 't'};
    if (letter == 'd')
      return {.type = Type::number, .form = Form::real, .real = std::bit_cast<double>(*++word)};
    if (letter == 'u') return {.type = Type::number, .form = Form::large_integer, .large_integer = *++word};
    return {.type = Type::null};
  }

  [[gnu::always_inline]] void close(const Open& open, const Node* end) {
    Node& container = *open.node;
    container.extent = static_cast<std::uint64_t>(end - &container);
    container.size = container.type == Type::object ? open.items / 2 : open.items;
    if (may_repeat_keys(Value(&container))) check_keys(Value(&container));
  }

  /// Keys that differ in length or in their ends get different bits, and most objects have no others.
  [[gnu::always_inline]] static bool may_repeat_keys(Value object) {
    std::uint64_t seen = 0;
    for (const Member member : object.members()) {
      const std::string_view key = member.key;
      const std::size_t shape = key.empty() ? 0
                                            : key.size() + (3UL * static_cast<unsigned char>(key.front())) +
                                                  (7UL * static_cast<unsigned char>(key.back()));
      const std::uint64_t bit = std::uint64_t{1} << (shape % 64);
      if ((seen & bit) != 0) return true;
      seen |= bit;
    }
    return false;
  }

  /// The repair has put a 0 in place of each.
  void restore_oversized(std::span<Node> nodes) {
    auto next = oversized_.begin();
    std::size_t numbers = 0;
    for (Node& node : nodes) {
      if (node.type != Type::number || next == oversized_.end() || numbers++ != next->number) continue;
      node = {.type = Type::number,
              .form = Form::oversized,
              .size = static_cast<std::uint32_t>(next->spelling.size()),
              .characters = next->spelling.data()};
      ++next;
    }
  }

  /// Sorting bounds the cost of a huge object, where a hash table could be flooded.
  [[gnu::noinline]] void check_keys(Value object) {
    constexpr std::size_t kFewKeys = 12;
    keys_.clear();
    for (const Member member : object.members()) keys_.push_back(member.key);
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
  std::array<Open, kMaxDepth> open_{};
  std::vector<std::string_view> keys_;
  std::vector<Oversized> oversized_;
  Reading reading_;
};

Reader::Reader() : parser_(std::make_unique<Parser>()) {}
Reader::~Reader() = default;

Reading Reader::read(Source source) {
  return parser_->read(source);
}

bool Reader::well_formed(Source source) {
  return parser_->parse(source);
}

void Reader::shrink() {
  if (parser_->capacity() > 256 * kKiB) parser_ = std::make_unique<Parser>();
}

}  // namespace callgate::json
