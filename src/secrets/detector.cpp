#include "callgate/secrets/detector.h"

#include <fmt/ranges.h>
#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "callgate/base/text.h"
#include "names.h"

namespace callgate::secrets {
namespace {

/// Tokens that say what they are. An escape may stand right before one, so few ask for the start of a word.
constexpr std::array kShapes{
    R"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----[\s\\\w+/](?s:.*?)(?:-----END [A-Z0-9 ]*-----|$))",
    R"(AGE-SECRET-KEY-1[0-9A-Z]{20,})",
    R"((?:AKIA|ASIA)[0-9A-Z]{16}\b)",                                                     // AWS
    R"((?:gh[pousr]_[0-9A-Za-z]{30,}|github_pat_\w{22,}))",                               // GitHub
    R"(gl(?:pat|dt|rt|ptt)-[\w.-]{20,})",                                                 // GitLab
    R"((?:xox[abeprs]|xapp)-[0-9][0-9A-Za-z-]{10,})",                                     // Slack
    R"((?:[sr]k_(?:live|test)_[0-9A-Za-z]{10,}|whsec_[\w+/=]{20,}))",                     // Stripe, webhooks
    R"((?:\b|\\[nrt])sk-(?:(?:proj|ant|svcacct|admin|or)-[\w-]{20,}|[0-9A-Za-z]{20,}))",  // OpenAI, Anthropic
                                                                                          // and others
    R"((?:AIza[\w-]{35}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}))",                           // Google
    R"((?:npm|hf|gsk|dop_v1|shpat|sbp|lin_api|ntn)_[0-9A-Za-z]{30,})",
    R"((?:pypi-AgE|hvs\.|dckr_pat_)[\w-]{20,})",
    R"(cgt_[0-9a-f]{64})",                    // callgate's grants
    R"(SG\.[\w-]{20,}\.[\w-]{20,})",          // SendGrid
    R"(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)",  // a JWT
};

/// Labels, for the patterns below: of what people choose, and of what machines make.
constexpr std::string_view kPasswordLabels = R"((?:password|passwd|passphrase|[_-]pass|\bpwd|secret))";
constexpr std::string_view kTokenLabels =
    R"((?:token|(?:api|access|account|private|secret|auth|client|encryption|master)[_-]?key(?:[_-]base)?))";

struct Setting {
  /// Its one group is the credential.
  std::string pattern;
  /// Source code has this form too, so the value must look random.
  bool is_doubtful;
};

std::vector<Setting> settings() {
  const auto either = fmt::format("(?i)(?:{}|{})", kPasswordLabels, kTokenLabels);
  // A form's field, as in `Confirm password *` or `API key`.
  const std::string field =
      R"((?:password|passphrase|passcode|secret|(?:api|access|private) key|(?:api|access|auth) token))";
  const std::string textbox = R"((?i)\btextbox "[^"\n]{0,60})" + field + R"([^"\n]{0,40}")";
  return {
      {R"((?i)<(?:pass|password|secret|token|apikey)(?: [^>]*)?>([^<\s]{4,})<)", false},
      {R"re("auth" *: *"([\w+/=]{12,})")re", true},
      {R"((?m)^\s*(?:machine \S+\s+)?(?:login \S+\s+)password +(\S{4,}))", false},
      {R"(['"][A-Z_]*(?:PASSWORD|SECRET|_KEY|_SALT)['"], *['"]([^'"\n]{4,})['"])", false},
      {R"((\$(?:1|2[aby]|5|6|y|apr1)\$[\w./$=]{20,}))", false},
      {R"(Private-Lines: \d+\s+((?:[\w+/=]{16,}\s*)+))", false},
      {R"(://[^\s/:"']*:([^\s/"']+|\d*[^\s\d/@"'][^\s@"']*)@)", false},
      {R"((?:^|\s)(?:-u|--user)[ =]["']?[^\s:]+:([^\s"']{4,}))", false},
      {R"((?:^|\s)--(?:password|passphrase|token|secret|api-key) +([^\s"'-][^\s"']{5,}))", true},
      {R"((?i)\b(?:set-)?cookie: *[\w-]+=([^\n"']{8,}))", true},
      {R"(hooks\.slack\.com/services/([\w/]{20,}))", false},
      {R"((?i)(?:authorization["']?\s*[:=]\s*["']?(?:\w+ +)?|\bbearer +)([\w.~+/=-]{12,}))", true},
      {fmt::format(R"((?i)(?:{}["']? *[:=] *|\b(?:password|identified by) )'([^'\n]{{4,}})')",
                   kPasswordLabels),
       false},
      {fmt::format(R"re((?i){}\\?["']? *[:=] *\\?"([^"\n]{{3,}}[^"\n\\])\\?")re", kPasswordLabels), false},
      {fmt::format(R"((?i){}\\?["']? *[:=] *\\?["']([^\s"'\\]{{6,}}))", kTokenLabels), true},
      {R"((?:PASSWORD|PASSWD|PASSPHRASE|_PASS|SECRET|TOKEN|(?:API|ACCESS|PRIVATE|SECRET)_?KEY|Pwd|Password)=([^\s"'&;,]{6,}))",
       false},
      {either + R"( *[:=] *([^\s"'&;,:=][^\s"'&;,]{5,}))", true},
      // In the rest the label stands apart: browsers' snapshots and the code that they echo, HTML, tables and
      // YAML.
      {textbox + R"((?: \[[^\]\n]*\])*:(?:\n *- /[^\n]*)*(?:\n *- text:)? +([^\n]{3,}))", false},
      {textbox + R"re([^\n]{0,200}? value="((?:[^"\\\n]|\\.){3,})")re", false},
      {"(?i)" + field + R"([^\n()]{0,40}\)\.(?:fill|type|pressSequentially)\('((?:[^'\\\n]|\\.){3,})')",
       false},
      {R"re((?i)<input\b[^<>]*\btype=["']?password\b[^<>]*\bvalue=["']([^"'<>]{3,}))re", false},
      {R"re((?i)<input\b[^<>]*\bvalue=["']([^"'<>]{3,})["'][^<>]*\btype=["']?password\b)re", false},
      {"(?i)" + field +
           R"(:?(?:\*\*:?|(?:\s*</\w+>)+(?:\s*<\w[^<>]*>)+| *\||: *\r?\n)[ \t`*]*([^\s<>|`]{6,})[ `]*(?:[<|\r\n]|$))",
       true},
      {R"(\bname: *["']?\w*(?:PASSWORD|PASSWD|SECRET|TOKEN|API_?KEY)["']?\s+value: *["']?([^\s"']{6,}))",
       false},
  };
}

bool looks_random(std::string_view value) {
  static const RE2 kCode(
      R"(^[\w.$]+[(\[]|->|::|^\d\*|\$\d$|^[A-Za-z_]+\d{0,2}(?:\.[A-Za-z_]+\d{0,2})+\W*$|^[A-Z_]+\d*_[A-Z_\d]+\W*$|^https?://|^(?:0x)?\d{1,9}\W*$)");
  if (RE2::PartialMatch({value.data(), value.size()}, kCode)) return false;
  if (std::any_of(value.begin(), value.end(), text::is_digit)) return true;
  // Names in camel case have longer runs of small letters than chance gives.
  std::size_t changes = 0;
  for (std::size_t i = 1; i < value.size(); ++i)
    changes += text::is_upper(value[i]) != text::is_upper(value[i - 1]) ? 1 : 0;
  return value.size() >= 12 && changes * 5 >= value.size() * 2;
}

/// A pattern that matches wherever `pattern` does, even if that text is a string within a larger one.
std::string loosened(std::string pattern) {
  RE2::GlobalReplace(&pattern, R"(\(\?:\^\|\\s\)|\(\?m\)\^\\s\*)", "");
  RE2::GlobalReplace(&pattern, R"(\|\$\))", "|)");
  // Counting would multiply the states of all the patterns together.
  RE2::GlobalReplace(&pattern, R"(\{0,\d+\}\??)", "*");
  return pattern;
}

class Patterns {
 public:
  Patterns() : shapes_(fmt::to_string(fmt::join(kShapes, "|"))) {
    for (const Setting& setting : settings()) {
      settings_.emplace_back(std::make_unique<RE2>(setting.pattern), setting.is_doubtful);
      possible_.Add(loosened(setting.pattern), nullptr);
    }
    possible_.Add(loosened(shapes_.pattern()), nullptr);
    possible_.Add(pattern_of_secret_names(), nullptr);
    if (!possible_.Compile()) throw std::bad_alloc();
  }

  static const Patterns& get() {
    static const Patterns kPatterns;
    return kPatterns;
  }

  /// One pass over the text says which patterns are worth a pass of their own.
  bool mask(std::string& text) const {
    std::vector<int> possible;
    RE2::Set::ErrorInfo trouble{};
    if (!possible_.Match(text, &possible, &trouble) && trouble.kind == RE2::Set::kNoError) return false;
    const auto is_possible = [&](std::size_t place) {
      return trouble.kind != RE2::Set::kNoError || std::ranges::count(possible, static_cast<int>(place)) > 0;
    };
    bool found = is_possible(settings_.size()) && RE2::GlobalReplace(&text, shapes_, std::string(kMask)) > 0;
    for (std::size_t i = 0; i < settings_.size(); ++i)
      found |= is_possible(i) && mask_values(text, *settings_[i].first, settings_[i].second);
    return found;
  }

  [[nodiscard]] bool may_match(std::string_view text) const {
    RE2::Set::ErrorInfo trouble{};
    return possible_.Match({text.data(), text.size()}, nullptr, &trouble) ||
           trouble.kind != RE2::Set::kNoError;
  }

 private:
  static bool mask_values(std::string& text, const RE2& pattern, bool is_doubtful) {
    constexpr std::size_t kLongestLabel = 20;
    std::string masked;
    std::size_t copied = 0;
    std::array<re2::StringPiece, 2> groups;
    for (std::size_t at = 0; pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), 2);) {
      const std::string_view value(groups[1].data(), groups[1].size());
      const auto start = static_cast<std::size_t>(value.data() - text.data());
      at = start + value.size();
      if (is_stand_in(value) || (is_doubtful && !looks_random(value))) continue;
      const auto label_ends =
          std::min(start, static_cast<std::size_t>(groups[0].data() - text.data()) + std::strlen("token"));
      if (names_a_page_token(std::string_view(text).substr(label_ends - std::min(label_ends, kLongestLabel),
                                                           std::min(label_ends, kLongestLabel))))
        continue;
      masked.append(text, copied, start - copied).append(kMask);
      copied = at;
    }
    if (copied > 0) text = masked.append(text, copied);
    return copied > 0;
  }

  RE2 shapes_;
  /// Those of `settings_` in their order, then `shapes_`, and then the names of secrets.
  RE2::Set possible_{RE2::Options(), RE2::UNANCHORED};
  std::vector<std::pair<std::unique_ptr<RE2>, bool>> settings_;
};

}  // namespace

bool is_stand_in(std::string_view value) {
  static const RE2 kForms(
      R"((?i)^[\s<{%*\[`+),]|^\$(?:[({]|[A-Za-z_]+\W*$)|\.\.\.|xxx|\$\{|your[ _-]|example|^(?:the )?(?:password|passwd|pass|secret|token|string|true|false|null|none)$)");
  return RE2::PartialMatch({value.data(), value.size()}, kForms);
}

bool mask_in_place(std::string& text) {
  constexpr std::size_t kShortest = 8;
  if (text.size() < kShortest) return false;
  return Patterns::get().mask(text);
}

bool may_hold_secret(std::string_view json) {
  return text::contains(json, "\\") || Patterns::get().may_match(json);
}

std::string mask(std::string_view text) {
  std::string masked(text);
  mask_in_place(masked);
  return masked;
}

bool is_plain_name(std::string_view name) {
  constexpr std::size_t kShortest = 16;
  const auto is_plain = [](char c) { return text::is_lower(c) || c == '_' || c == '-' || c == '.'; };
  return name.size() < kShortest || std::all_of(name.begin(), name.end(), is_plain);
}

std::string mask_name(std::string_view name) {
  return is_plain_name(name) ? std::string(name) : mask(name);
}

}  // namespace callgate::secrets
