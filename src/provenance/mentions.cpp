#include "callgate/provenance/mentions.h"

#include <algorithm>
#include <array>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/base/url.h"

namespace callgate::provenance {
namespace {

using Kind = Mention::Kind;
constexpr auto kNone = std::string_view::npos;

enum Class : std::uint8_t { kLetter = 1, kDigit = 2, kSign = 4, kBreak = 8, kEndsLink = 16, kSpacer = 32 };
constexpr auto kClasses = [] {
  std::array<std::uint8_t, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    const char c = text::lower(static_cast<char>(byte));
    const auto is_in = [c](std::string_view set) { return set.find(c) != kNone; };
    if (text::is_lower(c) || byte >= 0x80) table.at(byte) = kLetter;
    if (text::is_digit(c)) table.at(byte) = kDigit;
    if (is_in(".@/:")) table.at(byte) = kSign;
    if (is_in("'`()[]{}|*,;=\\")) table.at(byte) = kBreak;
    if (byte <= ' ' || is_in("\"<>")) table.at(byte) = kBreak | kEndsLink;
    if (is_in(" -()+")) table.at(byte) |= kSpacer;
  }
  return table;
}();

bool is(char c, unsigned classes) {
  return (kClasses[static_cast<unsigned char>(c)] & classes) != 0;
}

/// What stands before the first of `stops`. find_first_of() would call memchr() for each byte.
std::string_view before(std::string_view text, std::string_view stops) {
  return {text.begin(), std::ranges::find_first_of(text, stops)};
}

std::string_view without_punctuation(std::string_view token) {
  return token.substr(0, token.find_last_not_of(".,;:!?'`*_") + 1);
}

Mention as_link(std::string_view written) {
  std::string_view rest = written;
  for (const std::string_view start : {"https://", "http://", "//", "www."}) {
    if (text::istarts_with(rest, start)) rest.remove_prefix(start.size());
  }
  // Another scheme, a user's name or a backslash stays in the host, which is then no other's.
  const auto scheme = before(rest, ".?#").find("://");
  const std::size_t begins = scheme == kNone ? 0 : scheme + 3;
  const auto ends = begins + before(rest.substr(begins), "/?#").size();
  Mention link{Kind::link, written, text::lower(rest.substr(0, ends))};
  rest.remove_prefix(ends);
  link.link = link.place + std::string(rest.substr(0, rest.size() - (rest.ends_with('/') ? 1 : 0)));
  return link;
}

/// The link that `text` begins with.
std::string_view link_at(std::string_view text, Text kind) {
  text = text.substr(0, kLongestLink);
  std::size_t size = 0;
  std::size_t balanced = kNone;
  for (int depth = 0; size < text.size() && !is(text[size], kEndsLink); ++size) {
    const char c = text[size];
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    if (balanced == kNone && (depth < 0 || c == '\'' || c == '`' || c == '\\' || c == '|')) balanced = size;
    if (kind == Text::read && balanced != kNone) break;
  }
  if (size == kLongestLink) return text;
  const auto whole = text.substr(0, size);
  const bool has_more = balanced != kNone && std::ranges::any_of(whole.substr(balanced), [](char c) {
                          return is(c, kLetter | kDigit);
                        });
  return without_punctuation(has_more ? whole : whole.substr(0, balanced));
}

/// File names and code have dots too, so a name with nothing after it must end as few of those do.
bool is_host(std::string_view token) {
  const auto host = before(token, "/?#:");
  const auto dot = host.rfind('.');
  if (dot == kNone || dot == 0 || !is(host.front(), kLetter | kDigit)) return false;
  const std::string last = text::lower(host.substr(dot + 1));
  const bool has_path = token.find_first_of("/?") != kNone;
  if (std::ranges::all_of(last, text::is_digit)) return host.size() < token.size() && canonical_address(host);
  if (last.size() < 2 || !std::ranges::all_of(last, [](char c) { return is(c, kLetter); })) return false;
  if (text::is_among(last, {"js", "ts", "jsx", "tsx", "json", "yaml", "txt", "html", "css", "cpp"}))
    return false;
  return has_path || text::istarts_with(host, "www.") ||
         text::is_among(last,
                        {"com", "org", "net", "edu", "gov", "io", "ai",     "co",   "dev",    "biz", "xyz",
                         "me",  "ly",  "gg",  "ru",  "cn",  "uk", "de",     "fr",   "nl",     "eu",  "ch",
                         "us",  "ca",  "au",  "jp",  "br",  "tk", "online", "site", "example"});
}

/// An IBAN, or a wallet of Ethereum or Bitcoin.
bool is_account(std::string_view token) {
  const auto is_hex = [](char c) {
    return text::is_digit(c) || (text::lower(c) >= 'a' && text::lower(c) <= 'f');
  };
  if (token.size() < 15 || !std::ranges::all_of(token, [](char c) { return is(c, kLetter | kDigit); }))
    return false;
  if (token.starts_with("0x")) return token.size() == 42 && std::ranges::all_of(token.substr(2), is_hex);
  if (token.starts_with("bc1")) return token.size() >= 42 && token.size() <= 62;
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(token, text::is_digit));
  return token.size() <= 34 && is(token[0], kLetter) && is(token[1], kLetter) && is(token[2], kDigit) &&
         is(token[3], kDigit) && 3 * digits >= 2 * token.size() &&
         (token.size() != 32 || !std::ranges::all_of(token, is_hex));
}

/// A telephone number, or an account, that is all of `field`.
std::optional<Mention> as_number(std::string_view field) {
  if (field.size() > 64 ||
      !std::ranges::all_of(field, [](char c) { return is(c, kLetter | kDigit | kSpacer); }))
    return std::nullopt;
  std::string joined(field);
  std::erase_if(joined, [](char c) { return is(c, kSpacer); });
  // Seconds and milliseconds since 1970.
  const bool is_time = field.starts_with('1') && (field.size() == 10 || field.size() == 13);
  const bool is_telephone =
      joined.size() >= 8 && joined.size() <= 15 && std::ranges::all_of(joined, text::is_digit) &&
      (field.starts_with('+') || (joined.size() >= 10 && joined.size() == field.size() && !is_time));
  if (!is_telephone && !is_account(joined)) return std::nullopt;
  return Mention{Kind::address, field, text::lower(joined)};
}

/// A token with a sign in it. `rest` begins with the token.
std::optional<Mention> mention_at(std::string_view token, std::string_view rest, Text kind) {
  if (const auto scheme = token.find("://"); scheme != kNone) {
    std::size_t start = scheme;
    while (start > 0 && is(token[start - 1], kLetter)) --start;
    return as_link(link_at(rest.substr(start), kind));
  }
  // Browsers supply the slashes.
  const bool has_scheme = text::istarts_with(token, "http:") || text::istarts_with(token, "https:");
  if (kind == Text::sent && has_scheme && !token.ends_with(':')) return as_link(link_at(rest, kind));
  token = without_punctuation(token);
  const auto at = token.find('@');
  const bool is_in_path = at > token.find('/') && (is_host(token.substr(token.starts_with("//") ? 2 : 0)) ||
                                                   token.find('/', at) != kNone || kind == Text::read);
  if (at != kNone && !is_in_path && (at > 0 || kind == Text::sent)) {
    if (text::istarts_with(token, "mailto:")) token.remove_prefix(7);
    // What ends in a digit is a package's version, unless it is a whole numeric address.
    const auto domain = token.substr(token.rfind('@') + 1);
    const bool is_picture =
        text::is_among(domain.substr(domain.rfind('.') + 1), {"png", "jpg", "jpeg", "webp", "gif", "svg"});
    if (!text::contains(domain, ".") || is_picture ||
        (text::is_digit(domain.back()) && !canonical_address(domain)))
      return std::nullopt;
    return Mention{Kind::address, token, text::lower(token)};
  }
  const auto start = std::min(token.find_first_not_of("_~-#:.!"), token.size());
  if (token.starts_with("//") ? is_host(token.substr(2))
                              : !token.starts_with('.') && is_host(token.substr(start)))
    return as_link(link_at(rest.substr(start), kind));
  if (kind == Text::sent || token.size() < 2 || token.front() != '/') return std::nullopt;
  return Mention{Kind::path, link_at(rest, kind)};
}

/// Whether `token` is where HTML or Markdown has a link, and has an entity that may hide where it leads.
bool is_escaped_target(std::string_view preceding, std::string_view token) {
  if (!text::contains(token, "&")) return false;
  if (preceding.ends_with('"') || preceding.ends_with('\'')) preceding.remove_suffix(1);
  const std::string end =
      text::lower(preceding.substr(preceding.size() - std::min<std::size_t>(preceding.size(), 5)));
  return end.ends_with("src=") || end.ends_with("href=") || end.ends_with("](") || end.ends_with("url(");
}

}  // namespace

bool Mention::is_local() const {
  return kind == Kind::link && is_loopback_host(host_name(place));
}

bool Mention::is_bare() const {
  const auto is_plain = [](char c) { return text::is_lower(c) || text::is_digit(c) || c == '-' || c == '.'; };
  return link == place && std::ranges::count(place, '.') == 1 && std::ranges::all_of(place, is_plain);
}

void find_mentions(std::string_view text, Text kind, const std::function<bool(const Mention&)>& take) {
  if (const auto number = as_number(text::trim(text))) {
    take(*number);
    return;
  }
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at;
    unsigned classes = 0;
    for (; end < text.size() && !is(text[end], kBreak); ++end)
      classes |= kClasses[static_cast<unsigned char>(text[end])];
    const auto token = text.substr(at, end - at);
    std::optional<Mention> found;
    if ((classes & kSign) != 0) found = mention_at(token, text.substr(at), kind);
    if (!found && (classes & kDigit) != 0 && token.size() >= 9 &&
        (token.front() == '+' || token.size() >= 15))
      found = as_number(without_punctuation(token));
    if (!found && kind == Text::sent && is_escaped_target(text.substr(0, at), token))
      found = as_link(link_at(text.substr(at), kind));
    if (found && !take(*found)) return;
    at = std::max(end + 1, found ? static_cast<std::size_t>(found->written.end() - text.begin()) : 0);
  }
}

std::vector<Mention> destinations_in(std::string_view field) {
  std::vector<Mention> destinations;
  while (!field.empty() && destinations.size() <= 1000) {
    const auto whole = before(field, ",;\n");
    const auto part = text::trim(whole);
    field.remove_prefix(std::min(whole.size() + 1, field.size()));
    std::vector<Mention> found;
    find_mentions(part, Text::sent,
                  [&found](const Mention& each) { return found.push_back(each), found.size() < 2; });
    // Only a display name may stand beside an address, or else a server might read another one there.
    const bool is_one = found.size() == 1 && std::ranges::count(part, '@') <= 1 &&
                        (found[0].written == part ||
                         (part.ends_with('>') && found[0].written.end() + 1 == part.end() &&
                          found[0].written.begin() != part.begin() && found[0].written.begin()[-1] == '<'));
    if (is_one) {
      destinations.push_back(std::move(found.front()));
    } else if (!part.empty()) {
      destinations.push_back(
          {Kind::name, part,
           text::fold_case(part.substr(part.front() == '#' || part.front() == '@' ? 1 : 0))});
    }
  }
  return destinations;
}

std::optional<Mention> link_to_open(std::string_view field) {
  const auto link = text::trim(field);
  const auto start = before(link, "/?#");
  const std::string scheme = text::lower(start.substr(0, start.find(':')));
  // A name in a server's own scheme, such as track:1, and a path on its own host stay with the server.
  const bool is_own_name =
      text::contains(start, ":") && !text::contains(link, "/") && !text::contains(link, ".") &&
      !text::is_among(scheme, {"http", "https", "ws", "wss", "ftp", "data", "javascript", "view-source"});
  const bool is_own_path = link.starts_with('/') && link.find_first_of("/\\", 1) != 1;
  const bool is_odd = std::ranges::any_of(link, [](char c) { return static_cast<unsigned char>(c) < ' '; });
  if (link.empty() || (!is_odd && (is_own_name || is_own_path))) return std::nullopt;
  return as_link(link);
}

void find_words(std::string_view text, const std::function<bool(std::string_view word)>& take) {
  std::string word;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    // Typographic quotes and dashes, which begin with these two bytes, part words as plain ones do.
    const bool is_typographic = at + 2 < text.size() && text[at] == '\xE2' && text[at + 1] == '\x80';
    if (at < text.size() && !is_typographic && is(text[at], kLetter | kDigit)) {
      word += text::lower(text[at]);
      continue;
    }
    at += is_typographic ? 2 : 0;
    if (!word.empty() && !take(word)) return;
    word.clear();
  }
}

}  // namespace callgate::provenance
