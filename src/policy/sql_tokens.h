#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace callgate::policy {

struct SqlToken {
  enum class Kind : std::uint8_t { word, quoted, sign };

  Kind kind;
  /// In lower case. What is quoted keeps its quotes, and so is never taken for a keyword.
  std::string text;
  /// It follows a character beyond ASCII, with which it may form one name.
  bool is_joined = false;
};

struct SqlTokens {
  std::vector<SqlToken> tokens;
  /// Unless it is empty, why PostgreSQL, MySQL and SQLite might not find the same tokens. It completes "it
  /// ...".
  std::string_view doubt;
};

/// Comments are left out.
SqlTokens read_sql(std::string_view sql);

}  // namespace callgate::policy
