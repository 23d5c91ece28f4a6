#include "callgate/base/text.h"

#include <gtest/gtest.h>

#include "callgate/base/unicode.h"

namespace callgate {
namespace {

TEST(Text, SuggestsOnlyWhatIsClose) {
  const std::vector<std::string_view> words{"default", "description", "hide"};
  EXPECT_EQ(text::nearest("defualt", words), "default");
  EXPECT_EQ(text::nearest("HIDES", words), "hide");
  EXPECT_EQ(text::nearest("colour", words), std::nullopt);
}

TEST(Unicode, FoldsAsWidelyAsServersDo) {
  EXPECT_TRUE(text::equal_ignoring_case("param\u017F", "params"));
  EXPECT_TRUE(text::equal_ignoring_case("tas\u212A", "task"));
  EXPECT_TRUE(text::equal_ignoring_case("\u0131d", "id"));
  EXPECT_TRUE(text::equal_ignoring_case("\u0130D", "id"));
  EXPECT_TRUE(text::equal_ignoring_case("Stra\u00DFe", "STRASSE"));
  EXPECT_FALSE(text::equal_ignoring_case("n\u00E4me", "name"));
}

TEST(Unicode, TrimsWhatAServerMightStrip) {
  EXPECT_EQ(text::trim_blanks("\u00A0\uFEFF a b\t\u200B\u3000"), "a b");
  EXPECT_EQ(text::trim_blanks(" \n"), "");
}

TEST(Unicode, MakesTextSafeForATerminal) {
  EXPECT_EQ(text::printable("a\x1b[2J\n\xff\u200E\u00E9"), "a\\u{1b}[2J\\n\\xff\\u{200e}\u00E9");
  EXPECT_EQ(text::excerpt("a\u00E9b", 2), "a...");
  EXPECT_EQ(text::quote("a\"b"), R"("a\"b")");
}

}  // namespace
}  // namespace callgate
