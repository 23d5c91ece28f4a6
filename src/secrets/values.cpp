// Credentials in JSON, where a key can give away the value under it.

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "callgate/base/text.h"
#include "callgate/json/owned.h"
#include "callgate/json/spans.h"
#include "callgate/secrets/detector.h"
#include "names.h"

namespace callgate::secrets {
namespace {

using json::Type;
using Keep = std::function<bool(json::Value)>;

/// Keys are compared with these in lower case and without separators.
constexpr auto kEndings =
    std::to_array<std::string_view>({"apikey", "apikeys", "password", "passwords", "passwordconfirmation",
                                     "passwd", "passphrase", "secret", "secrets", "accesskey", "privatekey",
                                     "secretkey", "authorization", "cookie", "credential", "credentials"});

void write(std::string& out, json::Value value, bool is_secret, const Keep& keep);

void write_object(std::string& out, json::Value object, bool is_secret, const Keep& keep) {
  // As in {"name": "DB_PASSWORD", "value": "…"}.
  bool is_named_secret = false;
  for (const auto* label : {"name", "Name", "key", "Key"})
    is_named_secret |= names_a_secret(object[label].string());
  out += '{';
  for (const json::Member member : object.members()) {
    if (keep && !keep(member.value)) continue;
    if (out.back() != '{') out += ',';
    out += json::quote(mask_name(member.key)) + ':';
    write(out, member.value,
          is_secret || names_a_secret(member.key) || (is_named_secret && text::iequals(member.key, "value")),
          keep);
  }
  out += '}';
}

void write(std::string& out, json::Value value, bool is_secret, const Keep& keep) {
  if (value.is(Type::object)) {
    write_object(out, value, is_secret, keep);
  } else if (value.is(Type::array)) {
    out += '[';
    // As in ["--password", "…"].
    bool follows_flag = false;
    for (const json::Value element : value.elements()) {
      if (out.back() != '[') out += ',';
      write(out, !keep || keep(element) ? element : json::Value(), is_secret || follows_flag, keep);
      follows_flag = element.string().starts_with("--") && names_a_secret(element.string());
    }
    out += ']';
  } else if (value.is(Type::string) || (is_secret && value.is(Type::number))) {
    out += json::quote(is_secret ? std::string(kMask) : mask(value.string()));
  } else {
    out += json::canonical(value);
  }
}

}  // namespace

bool holds_secret(json::Value value, std::string_view key) {
  if (value.is(Type::number)) return names_a_secret(key);
  std::string words(value.string());
  if (!words.empty()) return (names_a_secret(key) && !is_stand_in(words)) || mask_in_place(words);
  std::string_view flag;
  for (const json::Value element : value.elements()) {
    if (holds_secret(element, flag.empty() ? key : flag)) return true;
    flag = element.string().starts_with("--") ? element.string() : "";
  }
  // As in {"name": "DB_PASSWORD", "value": "…"}.
  for (const auto* naming : {"name", "Name", "key", "Key"})
    key = names_a_secret(value[naming].string()) ? value[naming].string() : key;
  for (const json::Member member : value.members()) {
    const auto label = text::iequals(member.key, "value") ? key : member.key;
    if (mask_name(member.key) != member.key || holds_secret(member.value, label)) return true;
  }
  return false;
}

bool holds_mask(json::Value value) {
  // Base64 spells it in three ways, by where it begins.
  constexpr std::array<std::string_view, 4> kSpellings{kMask, "W21hc2tlZF", "ttYXNrZWRd", "bbWFza2VkX"};
  return std::any_of(&value.node(), value.node().next(), [&](const json::Node& node) {
    const auto words = json::Value(&node).string();
    return std::ranges::any_of(kSpellings, [words](auto mask) {
      return words.size() >= mask.size() &&
             memmem(words.data(), words.size(), mask.data(), mask.size()) != nullptr;
    });
  });
}

bool names_a_page_token(std::string_view label) {
  static const RE2 kName(
      R"((?i)(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|scroll|skip|delta|sync|starting|resume|resumption|progress|forward|backward)[ _-]?token$)");
  return RE2::PartialMatch({label.data(), label.size()}, kName);
}

std::string pattern_of_secret_names() {
  std::vector<std::string> words{"token", "pwd", "pass"};
  words.insert(words.end(), kEndings.begin(), kEndings.end());
  for (std::string& word : words) RE2::GlobalReplace(&word, ".", R"(\0[_ -]*)");
  return "(?i)(?:" + text::join(words, "|") + ")\"";
}

bool names_a_secret(std::string_view key) {
  constexpr std::size_t kLongest = 100;
  std::string word = text::lower(key.substr(key.size() - std::min(key.size(), kLongest)));
  std::erase_if(word, [](char c) { return c == '_' || c == '-' || c == ' '; });
  if (word.ends_with("token")) return !names_a_page_token(word);
  return word == "pwd" || word == "pass" ||
         text::lower(key.substr(key.size() - std::min<std::size_t>(key.size(), 5))) == "_pass" ||
         std::ranges::any_of(kEndings, [&word](auto ending) { return word.ends_with(ending); });
}

std::string masked_json(json::Value value, const Keep& keep) {
  std::string out;
  write(out, value, false, keep);
  return out;
}

}  // namespace callgate::secrets
