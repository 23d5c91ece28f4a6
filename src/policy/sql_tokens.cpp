#include "sql_tokens.h"

#include <re2/re2.h>

#include <algorithm>

#include "callgate/base/text.h"

namespace callgate::policy {
namespace {

bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}

bool is_word_character(char c) {
  return text::is_digit(c) || text::is_letter(c) || c == '_';
}

/// Each `take` moves past one token or comment, and returns what is doubtful about it.
class SqlReader {
 public:
  explicit SqlReader(std::string_view sql) : sql_(sql) {}

  SqlTokens read() && {
    while (at_ < sql_.size() && read_.doubt.empty()) read_.doubt = take();
    return std::move(read_);
  }

 private:
  using Doubt = std::string_view;
  using Kind = SqlToken::Kind;
  static constexpr auto kNone = std::string_view::npos;

  [[nodiscard]] std::string_view rest() const { return sql_.substr(at_); }

  Doubt take() {
    const char c = sql_[at_];
    if (text::is_space(c)) {
      ++at_;
      return {};
    }
    if (rest().starts_with("--")) return take_line_comment();
    if (rest().starts_with("/*")) return take_block_comment();
    if (c == '\'' || c == '"') return take_string(c);
    if (c == '`') return take_backticks();
    return is_word_character(c) || !is_ascii(c) ? take_word() : take_sign(c);
  }

  Doubt take_line_comment() {
    const auto line = rest().substr(0, rest().find('\n'));
    if (line.size() > 2 && !text::is_space(line[2]))
      return "has -- with no space after it, which is no comment to MySQL";
    if (line.find('\r') < line.size() - 1)
      return "has a comment with a lone carriage return, which ends it for PostgreSQL alone";
    return pass_over(line.size());
  }

  Doubt take_block_comment() {
    const auto close = rest().find("*/", 2);
    if (close == kNone) return "has a comment that is never closed";
    const auto inner = rest().substr(2, close - 1);
    if (inner.starts_with('!') || inner.starts_with('+') || text::istarts_with(inner, "m!"))
      return "has a comment that MySQL would run";
    return text::contains(inner, "/*") ? "has a comment within a comment, which only PostgreSQL knows"
                                       : pass_over(close + 2);
  }

  /// A doubled quote reads as two strings side by side, which cover the same text.
  Doubt take_string(char quote) {
    const auto close = rest().find(quote, 1);
    if (close == kNone) return "has a quote that is never closed";
    const auto before_backslashes = rest().find_last_not_of('\\', close - 1);
    const auto backslashes = close - 1 - before_backslashes;
    // In some Asian encodings a backslash can be the second half of a character.
    if (backslashes % 2 == 1 || (backslashes > 0 && !is_ascii(rest()[before_backslashes])))
      return "has a backslash before a quote, which dialects read differently";
    if (sql_.substr(0, at_).ends_with('&') && quote == '"') return "has a name with Unicode escapes";
    read_.tokens.push_back({Kind::quoted, text::lower(rest().substr(0, close + 1))});
    return pass_over(close + 1);
  }

  /// PostgreSQL does not take these for quotes, so what is between them must be harmless as code.
  Doubt take_backticks() {
    static const RE2 kName(R"(^`(?:-?[\pL\pN_ .])+`)");
    re2::StringPiece after(rest().data(), rest().size());
    if (!RE2::Consume(&after, kName)) return "has more than a plain name in backticks";
    const auto name = rest().substr(0, rest().size() - after.size());
    read_.tokens.push_back({Kind::quoted, text::lower(name)});
    return pass_over(name.size());
  }

  /// Some characters beyond ASCII are white space to some servers, so they never join a keyword.
  Doubt take_word() {
    static const RE2 kNumber(R"(\d+(?:e[+-]?\d+)?|0x[0-9a-f]+)");
    const auto whole = rest();
    const auto* end = is_ascii(whole.front()) ? std::ranges::find_if_not(whole, is_word_character)
                                              : std::ranges::find_if(whole, is_ascii);
    const std::string word = text::lower({whole.begin(), end});
    const bool has_signed_exponent =
        word.ends_with('e') && end != whole.end() && (*end == '+' || *end == '-');
    if (text::is_digit(word.front()) && !RE2::FullMatch(has_signed_exponent ? word + "0" : word, kNumber))
      return "has a number that runs into a word";
    read_.tokens.push_back({Kind::word, word, at_ > 0 && !is_ascii(sql_[at_ - 1])});
    at_ += word.size();
    return {};
  }

  Doubt take_sign(char sign) {
    if (sign == '#') return "has a #, which begins a comment for MySQL alone";
    if (sign == '$' && (rest().size() == 1 || !text::is_digit(rest()[1])))
      return "has a $, which begins a quote for PostgreSQL alone";
    if (sign == '\\' || sign < ' ') return "has a backslash or control character outside quotes";
    // SQLite takes `[name]` and `:variable(suffix)` as single tokens, whatever is within them.
    const bool is_suffix = sign == '(' && follows_variable();
    if (sign == '[' && bracket_ends_ <= at_) bracket_ends_ = sql_.find(']', at_);
    if (is_suffix && suffix_ends_ <= at_) suffix_ends_ = sql_.find(')', at_);
    read_.tokens.push_back({Kind::sign, {sign}});
    ++at_;
    return {};
  }

  [[nodiscard]] bool follows_variable() const {
    std::size_t start = at_;
    while (start > 0 && (is_word_character(sql_[start - 1]) || !is_ascii(sql_[start - 1]))) --start;
    return start > 0 && text::contains(":@$", sql_.substr(start - 1, 1));
  }

  Doubt pass_over(std::size_t size) {
    const auto is_within = [this, size](std::size_t place) { return place > at_ && place < at_ + size; };
    const bool is_split = is_within(bracket_ends_) || is_within(suffix_ends_);
    at_ += size;
    return is_split ? "has a bracket within a quote or comment, which would end a name for SQLite" : "";
  }

  std::string_view sql_;
  std::size_t at_ = 0;
  std::size_t bracket_ends_ = 0;
  std::size_t suffix_ends_ = 0;
  SqlTokens read_;
};

}  // namespace

SqlTokens read_sql(std::string_view sql) {
  constexpr std::size_t kLongest = 1 << 20;
  if (sql.size() > kLongest) return {.doubt = "is longer than 1 MiB"};
  if (text::contains(sql, std::string_view("\0", 1))) return {.doubt = "holds a NUL"};
  return SqlReader(sql).read();
}

}  // namespace callgate::policy
