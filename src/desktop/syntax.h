#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/json/tree.h"

namespace callgate::desktop {

/// Where an entry and its keys stand in a file, in bytes.
struct Layout {
  struct Member {
    std::string key;
    std::size_t start;
    std::size_t value_start;
    std::size_t end;
    /// Where each item of a list starts.
    std::vector<std::size_t> items;
    /// It is a TOML table under a heading of its own.
    bool is_section = false;
  };

  std::size_t start;
  std::size_t end;
  /// In the file's order.
  std::vector<Member> members;
  /// Where each comma between them stands. Empty where line ends part them.
  std::vector<std::size_t> commas;
  bool has_braces = true;
};

/// A language that clients write their configs in. Its functions throw std::runtime_error.
struct Syntax {
  json::Tree (*parse)(std::string_view text);
  Layout (*locate)(std::string_view text, const std::vector<std::string>& keys);
  /// What stands between a key and its value.
  std::string_view assigns;
  bool quotes_keys;
};

const Syntax& json_syntax();
const Syntax& toml_syntax();

/// These two change one key of an entry, and leave comments and all other bytes as they are.
std::string with_key(std::string text, const Syntax& syntax, const Layout& entry, const std::string& key,
                     const json::Tree& before, const json::Tree& after);
std::string without_key(std::string text, const Layout& entry, const std::string& key);

}  // namespace callgate::desktop
