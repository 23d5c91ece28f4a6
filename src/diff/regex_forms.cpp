#include "regex_forms.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "callgate/base/text.h"

namespace callgate::diff {
namespace {

/// Pieces in a row, each a character, class, anchor or repeated group.
using Form = std::vector<std::string>;
using Forms = std::vector<Form>;

constexpr std::size_t kMostForms = 256;
constexpr std::string_view kIgnoresCase = "(?i)";

/// Takes a pattern apart at its `|` and its groups. Anything unusual stays one piece.
class FormReader {
 public:
  static Forms read(std::string_view pattern) {
    FormReader reader(pattern.substr(pattern.starts_with(kIgnoresCase) ? kIgnoresCase.size() : 0));
    const std::string whole(reader.rest_.data(), reader.rest_.size());
    const Forms forms = reader.alternatives();
    return reader.is_understood_ && reader.rest_.empty() ? forms : Forms{{"(?:" + whole + ")"}};
  }

 private:
  explicit FormReader(std::string_view pattern) : rest_(pattern.data(), pattern.size()) {}

  bool take(const RE2& what) { return RE2::Consume(&rest_, what); }

  Forms alternatives() {
    static const RE2 kBar(R"(\|)");
    Forms all = sequence();
    while (is_understood_ && take(kBar)) std::ranges::move(sequence(), std::back_inserter(all));
    return all;
  }

  Forms sequence() {
    Forms all{{}};
    while (is_understood_ && !rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      const Forms next = piece();
      is_understood_ = is_understood_ && all.size() * next.size() <= kMostForms;
      if (!is_understood_) break;
      Forms longer;
      for (const Form& start : all) {
        for (const Form& end : next) std::ranges::copy(end, std::back_inserter(longer.emplace_back(start)));
      }
      all = std::move(longer);
    }
    return all;
  }

  Forms piece() {
    static const RE2 kOpen(R"(\((?:\?:)?)");
    static const RE2 kClose(R"(\))");
    static const RE2 kSingle(R"((?s)\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[^pPxQ0-9]|[^\\\[?*+{])");
    static const RE2 kOptional(R"(\?\??)");
    static const RE2 kRepeat(R"((?:[*+]|\{\d+(?:,\d*)?\})\??)");
    const char* start = rest_.data();
    Forms forms;
    if (take(kOpen)) {
      forms = alternatives();
      is_understood_ = is_understood_ && take(kClose);
    } else {
      is_understood_ = take(kSingle);
      forms = {{std::string(start, rest_.data())}};
    }
    if (take(kRepeat)) return {{std::string(start, rest_.data())}};
    if (take(kOptional)) forms.emplace_back();
    return forms;
  }

  re2::StringPiece rest_;
  bool is_understood_ = true;
};

/// The first text, in the order of bytes, that a piece matches, with controls made readable.
std::string least_match(const std::string& piece) {
  constexpr int kLongest = 1000;
  std::string least;
  std::string greatest;
  const RE2 regex(piece, RE2::Quiet);
  if (!regex.ok() || !regex.PossibleMatchRange(&least, &greatest, kLongest)) return {};
  for (const char plain : {'x', ' '}) {
    std::string readable = least;
    std::ranges::replace_if(readable, [](char c) { return c >= 0 && c < ' '; }, plain);
    if (RE2::FullMatch(readable, regex)) return readable;
  }
  return least;
}

}  // namespace

std::vector<std::string> regex_samples(std::string_view pattern) {
  std::vector<std::string> samples;
  for (const Form& form : FormReader::read(pattern)) {
    std::string& sample = samples.emplace_back();
    for (const std::string& piece : form) {
      if (text::is_among(piece, {"^", "$", R"(\b)"})) continue;
      sample += piece.size() == 1 && piece != "." ? piece : least_match(piece);
    }
  }
  return samples;
}

bool is_regex_within(std::string_view inner, std::string_view outer) {
  if (inner.starts_with(kIgnoresCase) != outer.starts_with(kIgnoresCase)) return false;
  const Forms parts = FormReader::read(outer);
  // A pattern matches anywhere, so what matches a row of pieces matches each part of the row.
  return std::ranges::all_of(FormReader::read(inner), [&parts](const Form& form) {
    return std::ranges::any_of(parts, [&form](const Form& part) {
      return part.empty() || !std::ranges::search(form, part).empty();
    });
  });
}

}  // namespace callgate::diff
