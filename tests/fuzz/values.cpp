/// The addresses, links and words that provenance finds in text, and the digests that it keeps of results.
#include <functional>

#include "callgate/base/text.h"
#include "callgate/json/spans.h"
#include "callgate/provenance/digest.h"
#include "callgate/provenance/mentions.h"
#include "targets.h"

namespace callgate::fuzz {
namespace {

using provenance::Digest;
using provenance::Mention;
using provenance::Role;
using provenance::Trust;

/// A mention lies within `rest`, which then begins after it. So mentions come in order and never overlap.
void check_next(const Mention& mention, std::string_view& rest) {
  require(std::less_equal()(rest.begin(), mention.written.begin()) &&
          std::less_equal()(mention.written.end(), rest.end()));
  require(mention.kind != Mention::Kind::link || mention.link.starts_with(mention.place));
  rest = {mention.written.end(), rest.end()};
}

void check_mentions(std::string_view input) {
  for (const auto kind : {provenance::Text::read, provenance::Text::sent}) {
    std::string_view rest = input;
    provenance::find_mentions(input, kind, [&](const Mention& mention) {
      check_next(mention, rest);
      require(mention.written.size() <= provenance::kLongestLink || mention.kind == Mention::Kind::address);
      require(mention.kind != Mention::Kind::name);
      return true;
    });
  }
  std::string_view rest = input;
  for (const Mention& destination : provenance::destinations_in(input)) check_next(destination, rest);
  if (const auto link = provenance::link_to_open(input)) require(link->written == text::trim(input));
}

Digest digest_of(std::string_view response, Trust trust, provenance::Coder& coder) {
  const std::string stored = Digest::of(response, trust, {}, {"s", "t", {}}, coder);
  const Digest under_another_key(stored, "another key");
  require(under_another_key.exposes && !under_another_key.is_whole);
  Digest digest(stored, coder.key_id());
  require(digest.source.server == "s" && digest.source.tool == "t" && (digest.is_whole || digest.exposes));
  return digest;
}

/// A whole digest of untrusted text has a code for each of its destinations and words.
void check_codes(std::string_view words, const Digest& digest, provenance::Coder& coder) {
  require(digest.exposes || words.empty());
  if (!digest.is_whole) return;
  provenance::find_mentions(words, provenance::Text::read, [&](const Mention& mention) {
    require(mention.place.empty() || digest.has(coder.code(Role::copied, mention.place)));
    return true;
  });
  provenance::find_words(words, [&](std::string_view word) {
    require(!word.empty() && text::lower(word) == word && digest.has(coder.code(Role::words, word)));
    return true;
  });
}

void check_values(std::string_view input) {
  static provenance::Coder coder("key", "caller");
  check_mentions(input);
  const std::string quoted = json::quote(input);
  const std::string response = R"({"result":{"content":[{"type":"text","text":)" + quoted + "}]}}";
  digest_of(input, Trust::untrusted, coder);
  digest_of(input, Trust::records, coder);
  digest_of(response, Trust::records, coder);
  const Digest digest = digest_of(response, Trust::untrusted, coder);
  // A text that is JSON is read field by field, with its escapes undone.
  const bool may_be_json = text::trim(input).starts_with('{') || text::trim(input).starts_with('[');
  if (!may_be_json && json::unquote(quoted) == input) check_codes(input, digest, coder);
}

}  // namespace

Target values_target() {
  return {"values",
          check_values,
          {"Write to mailto:Ann@Example.com, or see (https://www.a.example/b_(c)?d=e&amp;f#g). Then /next.",
           "Ann <ann@a.example>, #general; +49 30 1234567\nDE89370400440532013000",
           R"(<img src="&#104;ttp:a.example/x"> [a](//192.0.2.1:80/@b) “lib@1.2” it’s a.js)",
           "0x52908400098527886E0F7030069857D2E4169EE7 bc1qar0srrr7xfkvy5l643lydnw9re59gtzzwf5mdq",
           R"([{"from":"eve@b.example","to":["ann@a.example"],"labels":["SENT"],"a@b.example":1},"general"])",
           R"({"id":1,"result":{"structuredContent":{"members":["Bo"],"body":"see a.com/x"},"content":[
{"type":"image","data":"AA==","mimeType":"image/png"},{"resource":{"uri":"a://b","text":"{}"}}]}})"}};
}

}  // namespace callgate::fuzz
