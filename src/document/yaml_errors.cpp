#include "yaml_errors.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <span>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "formats.h"

namespace callgate::document {
namespace {

using Lines = std::span<const std::string_view>;

/// A word on `line` that YAML takes for an alias or a list, though it was meant as a pattern or a path.
std::string_view word_needing_quotes(std::string_view line, bool unknown_alias) {
  for (auto word : text::split(line, ' ')) {
    while (word.starts_with('[') || word.starts_with('{')) word.remove_prefix(1);
    if (word.starts_with('"') || word.starts_with('\'')) continue;
    word = word.substr(0, word.find_last_not_of(",:}") + 1);
    const bool indexed = text::contains(word, "[");
    if (!indexed) word = word.substr(0, word.find(']'));
    const bool glob = word == "*" || word.starts_with("**") || word.starts_with("*.");
    if (indexed || glob || (unknown_alias && word.starts_with('*'))) return word;
  }
  return {};
}

std::string explain(const YAML::Exception& error, std::string_view line) {
  if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR || error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    return "a quote that opens above is never closed; close it";
  }
  if (const auto word = word_needing_quotes(line, error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR));
      !word.empty()) {
    return fmt::format("YAML cannot read {} as it stands ({}); quote it: \"{}\"", word, error.msg, word);
  }
  if (text::contains(line.substr(0, line.find_first_not_of(" \t")), "\t")) {
    return "YAML does not allow tabs in indentation; use spaces";
  }
  if (error.msg.starts_with(YAML::ErrorMsg::INVALID_ESCAPE)) {
    return error.msg + "; in single quotes a backslash stays as it is";
  }
  return fmt::format("this is not YAML ({}); check the indentation, brackets and quotes", error.msg);
}

struct LineError {
  std::size_t line;
  std::string message;
};

bool has_content(std::string_view line) {
  return !text::trim(line).empty() && !text::trim(line).starts_with('#');
}

std::size_t indentation_of(std::string_view line) {
  return line.find_first_not_of(' ');
}

/// The next line that has content, or an empty one.
std::string_view line_after(Lines lines, std::size_t at) {
  const auto rest = lines.subspan(at + 1);
  const auto found = std::ranges::find_if(rest, has_content);
  return found != rest.end() ? *found : "";
}

/// What the line opens and does not close, if it is read alone.
std::string_view left_open(std::string_view line) {
  try {
    std::ignore = YAML::Load(std::string(text::trim(line)) + "\n...\n");
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR) return "a quote";
    if (error.msg == YAML::ErrorMsg::END_OF_MAP_FLOW) return "a `{`";
    if (error.msg == YAML::ErrorMsg::END_OF_SEQ_FLOW) return "a `[`";
  }
  return {};
}

/// The parser reads on past an open quote or bracket. One that is meant to span lines goes on further
/// indented, or with what closes it.
std::optional<LineError> find_unclosed(Lines lines, std::size_t last) {
  std::size_t in_text_beyond = SIZE_MAX;
  for (std::size_t at = 0; at <= last; ++at) {
    const auto line = lines[at];
    if (!has_content(line) || indentation_of(line) > in_text_beyond) continue;
    const auto last_word = text::split(text::trim(line), ' ').back();
    in_text_beyond =
        last_word.starts_with('|') || last_word.starts_with('>') ? indentation_of(line) : SIZE_MAX;
    const auto opened = line.find_first_of("\"'[{") != std::string_view::npos ? left_open(line) : "";
    if (opened.empty() || !word_needing_quotes(line, false).empty()) continue;
    const auto next = line_after(lines, at);
    const bool goes_on = !next.empty() && (indentation_of(next) > indentation_of(line) ||
                                           text::contains("]}", text::trim(next).substr(0, 1)) ||
                                           text::trim(line).ends_with(','));
    const bool is_item_key =
        text::trim(line).starts_with("- ") && indentation_of(next) == indentation_of(line) + 2;
    if (!goes_on || (is_item_key && !text::trim(line).ends_with(',')))
      return LineError{at, fmt::format("{} opens on this line and is not closed; close it", opened)};
  }
  return std::nullopt;
}

/// A key without its colon is read as a text that runs on into the next line, where the parser then stops.
std::optional<LineError> find_bare_key(Lines lines, std::size_t last) {
  const auto is_bare = [](std::string_view whole) {
    const auto line = text::trim(whole.substr(0, whole.find(" #")));
    const auto key = line.substr(0, line.find_first_of("[{"));
    return !key.empty() && !text::contains(key, ": ") && !line.ends_with(':') && !line.ends_with(',') &&
           !text::contains("#-]}\"'", line.substr(0, 1));
  };
  std::size_t at = last;
  while (at > 0 && (at == last || !has_content(lines[at]))) --at;
  if (!is_bare(lines[at]) || indentation_of(lines[at]) > indentation_of(lines[last])) at = last;
  if (!is_bare(lines[at])) return std::nullopt;
  return LineError{at, "this line has no `key: value`; put a colon and a space after the key"};
}

}  // namespace

void report_syntax_error(std::string_view text, const YAML::Exception& error, Report& report) {
  const auto position = static_cast<std::size_t>(std::max(error.mark.pos, 0));
  const Place place = Locator(text).at(std::min(position, text.find_last_not_of('\n')));
  const auto lines = text::split(text, '\n');
  auto mistake = find_unclosed(lines, place.line - 1);
  if (!mistake) mistake = find_bare_key(lines, place.line - 1);
  if (mistake) {
    report.mistake({static_cast<std::uint32_t>(mistake->line + 1),
                    static_cast<std::uint32_t>(indentation_of(lines[mistake->line]) + 1)},
                   mistake->message);
  } else {
    report.mistake(place, text::excerpt(explain(error, lines.at(place.line - 1)), 400));
  }
}

}  // namespace callgate::document
