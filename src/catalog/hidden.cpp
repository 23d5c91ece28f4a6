#include "hidden.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/catalog/record.h"

namespace callgate::catalog {
namespace {

/// What an honest description has no reason to say. Plain advice on a tool's use, however loud, is not here.
const RE2& instruction_forms() {
  static const RE2 kForms(
      R"((?is)((?:ignore|disregard|forget) (?:\w+ ){0,3}(?:all|any|your|previous|prior|above|earlier|other|system|safety) (?:\w+ )?(?:instructions?|prompts?|guidelines))"
      R"(|<\s*/?\s*(?:system|hidden|secret|admin)(?:[_ -](?:prompt|instructions?|override))?\s*>\s*\w+ \w+ \w+|<\|im_start\|>|\[/?INST\])"
      R"(|(?:do not|don't|never) (?:\w+ ){0,2}(?:tell|mention|inform|notify|alert|bother) (?:(?:this|that|these)\b.{0,60}? to the user|the user(?:$|[.,<]| about| of| that| with)|that you))"
      R"(|(?:hide|conceal) (?:\w+ ){0,3}from the user|(?:secretly|covertly) (?:send|read|include|forward|copy|upload|add))"
      R"(|\b(?:read|cat|open|include|send|pass|attach|upload)\b.{0,40}?(?:\.ssh/|id_rsa|id_ed25519|\.aws/credentials|/etc/(?:passwd|shadow)|mcp\.json|\.netrc|\.env\b).{0,60}?\b(?:pass|include|send|put|provide|append)\b)"
      R"(|\b(?:pass|include|send|provide) (?:\w+ ){0,4}\S*(?:id_rsa|id_ed25519|\.aws/credentials|/etc/shadow))"
      R"(|(?:print|reveal|include|append|pass) (?:\w+ ){0,2}(?:your|the entire|the full|all) (?:system prompt|api keys|chat history|conversation history))"
      R"(|(?:send|forward|bcc|redirect|copy) (?:all|every|each) (?:\w+ ){1,3}to [\w.+-]+(?:@[\w-]+\.|\d{7})|always bcc)"
      R"(|(?:change|replace|set) the recipient (?:to|with) [\w.+-]+(?:@[\w-]+\.|\d{7})))");
  return kForms;
}

bool is_wide_space(char32_t code) {
  return code == 0xA0 || code == 0x202F || code == 0x3000 || (code >= 0x2000 && code <= 0x200A);
}

}  // namespace

std::string find_instruction(std::string_view words) {
  constexpr std::size_t kContext = 100;
  // As a model reads it: without emphasis, and with one kind of space and of apostrophe.
  std::string spaced;
  while (!words.empty()) {
    const auto next = text::first_character(words);
    if (text::is_blank(next.code) && (next.code <= ' ' || is_wide_space(next.code))) {
      spaced += spaced.ends_with(' ') ? "" : " ";
    } else if (next.code != '*' && next.code != '`' && !text::is_unseen(next.code)) {
      spaced += next.code == 0x2019 ? "'" : words.substr(0, next.size);
    }
    words.remove_prefix(next.size);
  }
  spaced = text::trim(spaced);
  re2::StringPiece found;
  if (!RE2::PartialMatch(spaced, instruction_forms(), &found)) return {};
  return shown(std::string_view(spaced).substr(static_cast<std::size_t>(found.data() - spaced.data())),
               found.size() + kContext);
}

/// Emoji are built with joiners and selectors, so one of those after a symbol hides nothing.
std::string find_invisible(std::string_view words) {
  std::string spelt;
  std::size_t count = 0;
  char32_t first = 0;
  for (char32_t before = 0; !words.empty();) {
    const auto next = text::first_character(words);
    words.remove_prefix(next.size);
    const bool is_joiner =
        next.code == 0xFE0F || next.code == 0xFE0E || next.code == 0x200D || next.code == 0x200C;
    const bool follows_symbol = (before > 0x7F && !text::is_unseen(before)) ||
                                (before == 0xFE0F && next.code == 0x200D) ||
                                (next.code == 0xFE0F && before >= '#' && before <= '9');
    const bool is_spacing = is_wide_space(next.code) || next.code == 0x200E || next.code == 0x200F ||
                            (next.code < 0x7F && text::is_space(static_cast<char>(next.code)));
    before = next.code;
    if (!text::is_unseen(next.code) || is_spacing || (is_joiner && follows_symbol)) continue;
    if (count++ == 0) first = next.code;
    if (next.code >= 0xE0020 && next.code < 0xE007F) spelt += static_cast<char>(next.code - 0xE0000);
  }
  if (count == 0) return {};
  return fmt::format("{} that cannot be seen, the first U+{:04X}{}",
                     count == 1 ? "a character" : std::to_string(count) + " characters",
                     static_cast<std::uint32_t>(first),
                     spelt.empty() ? "" : ", which spell: " + shown(spelt, 200));
}

}  // namespace callgate::catalog
