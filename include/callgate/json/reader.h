#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "callgate/base/units.h"
#include "callgate/json/value.h"

namespace callgate::json {

inline constexpr std::size_t kMaxDepth = 128;

enum class Fault : std::uint8_t { none, syntax, encoding, too_deep, duplicate_key };

struct Reading {
  Fault fault = Fault::none;
  Value root;                 ///< missing after a fault
  std::string_view repeated;  ///< the key, for Fault::duplicate_key
  bool repaired = false;      ///< the text took the slow path
};

/// A text to be read. It is copied first, unless it is a string with kReadAhead bytes of spare capacity.
struct Source {
  Source(std::string_view view) : text(view) {}
  Source(const char* literal) : text(literal) {}
  Source(const std::string& string)
      : text(string), has_room(string.capacity() - string.size() >= kReadAhead) {}

  std::string_view text;
  bool has_room = false;
};

/// Reads JSON that can be understood in only one way: RFC 8259, UTF-8, no key twice in an object.
///
/// simdjson does the parsing. It rejects two things that real peers send, oversized numbers and lone
/// surrogates, so text that fails is repaired (see repair.h) and given to the same parser again.
class Reader {
 public:
  Reader();
  ~Reader();

  /// The result is valid until the next use of this reader, and does not refer to the text.
  Reading read(Source source);

  /// Whether it is JSON at all. It may repeat keys, and nest 1024 deep.
  bool well_formed(Source source);

  /// Frees the memory that a large document left behind. Ends the last result's life.
  void shrink();

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace callgate::json
