#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "callgate/base/text.h"
#include "callgate/json/value.h"

namespace callgate::provenance {

enum class Field : std::uint8_t {
  other,
  /// It says whom a record is for or about, as `to` and `members` do.
  party,
  /// It says who made the record, as `from` does.
  author,
  /// It is an item of a bare list.
  listed,
  /// It says where a message is filed.
  folder
};

/// What the fields of a server's records say of who is who. Records repeat their keys, so those are cached.
class Fields {
 public:
  Field named(std::string_view key);
  /// Whether a record has an author and does not say that it is the user's own. Whoever wrote it chose its
  /// parties.
  bool is_from_stranger(json::Value record);

 private:
  std::unordered_map<std::string, Field, text::Hash, std::equal_to<>> known_;
};

}  // namespace callgate::provenance
