#include "callgate/policy/sql.h"

#include <algorithm>
#include <array>
#include <set>

#include "callgate/base/text.h"
#include "sql_tokens.h"
#include "sql_words.h"

namespace callgate::policy {
namespace {

using SqlWords = std::initializer_list<std::string_view>;

std::set<std::string_view> word_set(std::string_view words) {
  const auto each = text::split(text::trim(words), ' ');
  return {each.begin(), each.end()};
}

/// The tokens of one statement. A place beyond either end has no text.
class Statement {
 public:
  Statement(std::span<const SqlToken> tokens, std::span<const std::string> more_functions)
      : tokens_(tokens), more_functions_(more_functions) {}

  [[nodiscard]] Truth only_reads() const {
    if (is(0, {"pragma"})) return lists_schema();
    if (!begins_as_read()) return false;
    Truth all = true;
    // For each open bracket, whether `ON` stands before it.
    std::vector<bool> after_on;
    std::size_t distinct_on_ends = SIZE_MAX;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (changes_something(at)) return false;
      if (is(at, {"("})) {
        after_on.push_back(is(at - 1, {"on"}));
        if (!names_columns(at, distinct_on_ends)) all = all & is_harmless_call(at - 1);
      } else if (is(at, {")"}) && !after_on.empty()) {
        if (after_on.back()) distinct_on_ends = at;
        after_on.pop_back();
      } else if (may_be_call_without_brackets(at)) {
        all = all & Truth::doubt("selects a field that PostgreSQL may take for a function");
      }
    }
    return all;
  }

 private:
  [[nodiscard]] std::string_view word(std::size_t at) const {
    return at < tokens_.size() ? std::string_view(tokens_[at].text) : "";
  }
  [[nodiscard]] bool is(std::size_t at, SqlWords words) const { return text::is_among(word(at), words); }
  [[nodiscard]] bool is_name(std::size_t at) const {
    return at < tokens_.size() && tokens_[at].kind != SqlToken::Kind::sign;
  }

  [[nodiscard]] bool lists_schema() const {
    const std::size_t at = is(2, {"."}) ? 3 : 1;
    return is(at, {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list",
                   "database_list"}) &&
           (tokens_.size() == at + 1 ||
            (tokens_.size() == at + 4 && is(at + 1, {"("}) && is_name(at + 2) && is(at + 3, {")"})));
  }

  /// `EXPLAIN ANALYZE` runs its statement, so that must be a read too.
  [[nodiscard]] bool begins_as_read() const {
    const bool describes = is(0, {"describe", "desc"});
    if (is(0, {"show"}) || (describes && (tokens_.size() == 2 || (tokens_.size() == 4 && is(2, {"."})))))
      return true;
    const bool explains = describes || is(0, {"explain"});
    std::size_t at = explains ? 1 : 0;
    while (is(at, {"("}) ||
           (explains && is(at, {")", ",", "=", "analyze", "verbose", "costs", "buffers", "timing", "format",
                                "json", "text", "tree", "true", "false", "on", "off", "query", "plan"})))
      ++at;
    return is(at, {"select", "with", "values", "table"});
  }

  /// These can stand within a statement that begins as a read. Locks count, since they hold up writers.
  [[nodiscard]] bool changes_something(std::size_t at) const {
    return is(at,
              {";", "insert", "update", "delete", "into", "drop", "alter", "grant", "nextval", "currval"}) ||
           (is(at, {"create"}) && !is(at - 1, {"show"})) || (is(at, {":"}) && is(at + 1, {"="})) ||
           (is(at, {"share"}) && (is(at - 1, {"for", "key"}) || is(at + 1, {"mode"}))) ||
           (is(at, {"next"}) && is(at + 1, {"value"}));
  }

  /// Whether the bracket at `open` has the columns of a table, as in `WITH t(a, b) AS` or `(VALUES (1, 2))
  /// t(a, b)`.
  [[nodiscard]] bool names_columns(std::size_t open, std::size_t distinct_on_ends) const {
    std::size_t last = open + 1;
    while (is_name(last) && is(last + 1, {","})) last += 2;
    if (!is_name(last) || !is(last + 1, {")"})) return false;
    const std::size_t query = last + (is(last + 3, {"materialized"}) ? 4 : 3);
    const bool defines_query =
        is(last + 2, {"as"}) && is(query, {"("}) &&
        (is(query + 1, {"select"}) || (is(query + 1, {"values"}) && is(query + 2, {"("})));
    return is(open - 2, {"as", "with", "recursive", "ordinality"}) ||
           (is(open - 2, {","}) && defines_query) || (is(open - 2, {")"}) && open - 2 != distinct_on_ends);
  }

  /// `at` is the token before a bracket.
  [[nodiscard]] Truth is_harmless_call(std::size_t at) const {
    static const auto kKeywords = word_set(kSqlKeywords);
    static const auto kFunctions = word_set(kSqlFunctions);
    if (!is_name(at) && !is(at, {"]"})) return true;
    const bool has_schema = is(at - 1, {"."}) && !is(at - 2, {"pg_catalog"});
    const std::string name = (has_schema ? std::string(word(at - 2)) + "." : "") + std::string(word(at));
    if (!tokens_[at].is_joined &&
        (kKeywords.contains(name) || kFunctions.contains(name) || text::is_among(name, more_functions_)))
      return true;
    return Truth::doubt("calls a function that is not known to only read");
  }

  /// PostgreSQL reads `(1).pg_sleep` and `alias.pg_sleep` as calls.
  [[nodiscard]] bool may_be_call_without_brackets(std::size_t at) const {
    if (is(at, {"pg_catalog", R"("pg_catalog")"})) return !is(at + 1, {"."});
    if (!is(at - 1, {"."}) || !is_name(at)) return false;
    const auto name = word(at).substr(word(at).starts_with('"') ? 1 : 0);
    constexpr std::array kStarts{"pg_",     "lo_creat", "lo_import", "lo_unlink",
                                 "lo_get",  "lo_close", "dblink",    "ts_stat",
                                 "nextval", "setseed",  "gin_clean", "brin_summarize"};
    const bool is_builtin =
        name != "pg_stat_statements" &&
        std::ranges::any_of(kStarts, [name](const char* start) { return name.starts_with(start); });
    return is(at - 2, {")", "]"}) || (is_builtin && !is(at - 2, {"pg_catalog"}));
  }

  std::span<const SqlToken> tokens_;
  std::span<const std::string> more_functions_;
};

}  // namespace

Truth only_reads(std::string_view sql, std::span<const std::string> more_functions) {
  auto [tokens, doubt] = read_sql(sql);
  if (!doubt.empty()) return Truth::doubt(doubt);
  while (!tokens.empty() && tokens.back().text == ";") tokens.pop_back();
  return Statement(tokens, more_functions).only_reads();
}

}  // namespace callgate::policy
