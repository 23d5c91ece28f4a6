#include "yaml_errors.h"

#include <fmt/ranges.h>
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

bool has_tab(std::string_view line) {
  return text::contains(line.substr(0, line.find_first_not_of(" \t")), "\t");
}

std::string explain(const YAML::Exception& error, std::string_view line) {
  if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR || error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    return "a quote that opens above is never closed; close it";
  }
  if (const auto word = word_needing_quotes(line, error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR));
      !word.empty()) {
    return fmt::format("YAML cannot read {} as it stands ({}); quote it: \"{}\"", word, error.msg, word);
  }
  if (has_tab(line)) {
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

/// Where the lines end that go on from this one: those that are further indented, follow a comma, or close a
/// bracket.
std::size_t end_of_block(Lines lines, std::size_t first) {
  std::size_t end = first + 1;
  for (std::size_t at = end; at < lines.size(); ++at) {
    if (!has_content(lines[at])) continue;
    if (indentation_of(lines[at]) <= indentation_of(lines[first]) &&
        !text::trim(lines[end - 1]).ends_with(',') &&
        !text::contains("]}", text::trim(lines[at]).substr(0, 1)))
      break;
    end = at + 1;
  }
  return end;
}

/// What these lines open and do not close, if they are read alone.
std::string_view left_open(Lines lines) {
  try {
    std::ignore = YAML::Load(fmt::format("{}\n...\n", fmt::join(lines, "\n")));
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR) return "a quote";
    if (error.msg == YAML::ErrorMsg::END_OF_MAP_FLOW) return "a `{`";
    if (error.msg == YAML::ErrorMsg::END_OF_SEQ_FLOW) return "a `[`";
  }
  return {};
}

/// The parser reads on past an open quote or bracket. One that is meant to span lines is closed within its
/// block.
std::optional<LineError> find_unclosed(Lines lines, std::size_t last) {
  for (std::size_t at = 0; at <= last; ++at) {
    const auto line = lines[at];
    if (!has_content(line)) continue;
    const auto last_word = text::split(text::trim(line), ' ').back();
    const bool begins_text = last_word.starts_with('|') || last_word.starts_with('>');
    const auto opened =
        line.find_first_of("\"'[{") != std::string_view::npos ? left_open(lines.subspan(at, 1)) : "";
    if (opened.empty() && !begins_text) continue;
    const std::size_t end = end_of_block(lines, at);
    // In a long block, the parser's own place is nearer to the mistake.
    const bool is_near = last <= at + 1 || last + 1 >= end;
    if (!opened.empty() && is_near && !left_open(lines.subspan(at, end - at)).empty())
      return LineError{at, fmt::format("{} opens on this line and is not closed; close it", opened)};
    at = end - 1;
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
  const auto line = lines.at(place.line - 1);
  const bool is_explained =
      !word_needing_quotes(line, error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR)).empty() ||
      has_tab(line);
  const bool is_in_brackets =
      error.msg == YAML::ErrorMsg::END_OF_MAP_FLOW || error.msg == YAML::ErrorMsg::END_OF_SEQ_FLOW;
  auto mistake = is_explained ? std::nullopt : find_unclosed(lines, place.line - 1);
  if (!mistake && !is_explained && !is_in_brackets) mistake = find_bare_key(lines, place.line - 1);
  if (mistake) {
    report.mistake({static_cast<std::uint32_t>(mistake->line + 1),
                    static_cast<std::uint32_t>(indentation_of(lines[mistake->line]) + 1)},
                   mistake->message);
  } else {
    report.mistake(place, text::excerpt(explain(error, line), 400));
  }
}

}  // namespace callgate::document
