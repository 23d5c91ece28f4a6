#include "callgate/document/node.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "callgate/base/text.h"
#include "callgate/document/jsonc.h"
#include "callgate/json/owned.h"

namespace callgate::document {
namespace {

std::string dump(const Node& node) {
  if (node.is(Node::Kind::null)) return "~";
  if (node.is(Node::Kind::scalar)) return node.quoted ? "'" + node.text + "'" : node.text;
  std::string text;
  for (const auto& item : node.items) text += dump(*item) + ",";
  for (const auto& entry : node.entries) text += entry.key + ":" + dump(*entry.value) + ",";
  return "(" + text + ")";
}

/// The tree, or the diagnostics if there are any.
std::string read(std::string_view bytes, const std::string& file = "p.yaml") {
  Report report(file);
  const auto root = parse(bytes, report);
  std::string said;
  for (const auto& diagnostic : report.diagnostics()) said += diagnostic.to_string() + "\n";
  return said.empty() ? dump(*root) : said;
}

#define EXPECT_SAYS(bytes, words) EXPECT_PRED2(text::contains, read(bytes), words)

TEST(Document, KeepsQuotingAndLeavesScalarsAsText) {
  EXPECT_EQ(read("a: 010\nb: \"1\"\nc: no\nd:\ne: !!str 5\n"), "(a:010,b:'1',c:no,d:~,e:'5',)");
}

TEST(Document, LoadsAsPeopleSave) {
  EXPECT_EQ(read("\xEF\xBB\xBF---\r\na: 1 # note\r\nb: 2\r...\r\n"), "(a:1,b:2,)");
  EXPECT_EQ(read("a: 1\n---\n"), "(a:1,)");
  EXPECT_EQ(read(std::string("\xFF\xFE"
                             "a\0:\0 \0\xE9\0",
                             10)),
            "(a:\u00E9,)");
  EXPECT_EQ(read(std::string("\0a\0:\0 \xD8\x3D\xDE\x00", 10)), "(a:\U0001F600,)");
  EXPECT_SAYS("a: caf\xE9\n", "p.yaml:1:7: the byte 0xE9 is not UTF-8");
}

TEST(Document, MergesWithOwnKeysFirst) {
  EXPECT_EQ(read("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}"),
            "(a:(x:1,y:1,),b:(y:2,z:2,),c:(x:3,y:1,z:2,),)");
}

TEST(Document, ReadsJsonAsJson) {
  EXPECT_EQ(read("{\n\t\"a\": \"\\ud83d\\ude00\\/\", \"b\": [null, 1e3]}"), "(a:'\U0001F600/',b:(~,1e3,),)");
  EXPECT_EQ(read("// note\n{\"a\": /* b */ \"//c\"}", "p.JSON"), "(a:'//c',)");
  EXPECT_EQ(read("{\"a\": 1,\n}", "p.json"),
            "p.json:2:1: JSON allows no comma after the last item; remove it\n");
  EXPECT_PRED2(text::contains, read("{\"\u00E9\": 1, \"\u00E9\": 2}", "p.json"),
               "p.json:1:10: \"\u00E9\" is given twice");
}

TEST(Document, ReadsEditorsSettingsWithCommentsAndLastCommas) {
  const auto read = [](std::string_view text) { return json::parse(as_plain_json(text)); };
  EXPECT_EQ(json::canonical(read("{/* \" */\"a\": [\"//,]\", 1, // x\n],\n}// end").value()),
            R"({"a":["//,]",1]})");
  EXPECT_FALSE(read(R"({"a": 1} /* open)").value().given());
  EXPECT_FALSE(read(R"({"a": 1 2})").value().given());
}

TEST(Document, RefusesWhatWouldBeSilentlyLost) {
  EXPECT_SAYS("a: 1\nb: 2\na: 3\n", "p.yaml:3:1: \"a\" is given twice, first on line 1");
  EXPECT_SAYS("a: 1\n---\nb: 2\n", "p.yaml:2:1: a second YAML document");
  EXPECT_SAYS("a: \"open\nhide: [x]\n", "a quote opens on this line");
  EXPECT_SAYS("a: !x y\n", "as a tag");
  EXPECT_SAYS("# only a comment\n", "the file is empty");
  EXPECT_SAYS(",", "p.yaml:1:1:");
}

TEST(Document, BlamesTheLineToMend) {
  EXPECT_SAYS("a: 1\nb: 'open\n\n# so\nc: 3\nd: 4\n", "p.yaml:2:1: a quote opens");
  EXPECT_SAYS("a: \"open\nb: \"shut\"\nc: 3\n", "p.yaml:1:1: a quote opens");
  EXPECT_SAYS("t:\n  a: {b: 1\n\n  c: {}\n  d: {}\n", "p.yaml:2:3: a `{` opens");
  EXPECT_SAYS("h: [a, b\nt:\n  c: {}\n", "p.yaml:1:1: a `[` opens");
  EXPECT_SAYS("r:\n  - when: [{p: 1}\n    action: deny\nz: 1\n", "p.yaml:2:3: a `[` opens");
  EXPECT_SAYS("default deny\n\nt:\n  a: {}\n", "p.yaml:1:1: this line has no `key: value`");
  EXPECT_SAYS("a: 1\ntools\n  b: {}\n", "p.yaml:2:1: this line has no `key: value`");
  EXPECT_SAYS("t:\n  a: {}\n  b:{}\n  # so\n  c: {}\n", "p.yaml:3:3: this line has no `key: value`");
  EXPECT_SAYS("h: [a,\n  b]\nd: |\n  \"said\nt:\n  a: 1\n b: 2\n", "p.yaml:7:");
  EXPECT_SAYS("r:\n  - {a: 1, v: [\n    2]}\n  - {a: 1,  # why\n    b: 2}\nt:\n  a: 1\n b: 2\n", "p.yaml:8:");
  EXPECT_SAYS("hide: [\n  a,\n  *_delete\n]\n", "quote it: \"*_delete\"");
}

TEST(Document, SaysWhatToQuote) {
  EXPECT_SAYS("- {path: args.a[*], op: eq}", "quote it: \"args.a[*]\"");
  EXPECT_SAYS("value: [**/.env]", "quote it: \"**/.env\"");
  EXPECT_SAYS("tools:\n  *: {}\n", "quote it: \"*\"");
  EXPECT_SAYS("a:\n\tb: 1\n\tc: 2\n", "tab");
}

TEST(Document, BoundsSizeDepthAndExpansion) {
  EXPECT_SAYS(std::string(kMaxFileSize + 1, '#'), "larger than the limit of 4 MiB");
  EXPECT_SAYS("a: " + std::string(100, '[') + std::string(100, ']'), "nest more than 64");
  EXPECT_PRED2(text::contains, read(std::string(9000, '[') + std::string(9000, ']'), "p.json"),
               "nest more than 64");
  EXPECT_SAYS("a: &a [*a]", "inside its own anchor");
  std::string bomb = "l0: &l0 [x]\n";
  for (int i = 1; i < 30; ++i) bomb += fmt::format("l{0}: &l{0} [*l{1}, *l{1}, *l{1}]\n", i, i - 1);
  EXPECT_SAYS(bomb, "aliases expand");
}

}  // namespace
}  // namespace callgate::document
