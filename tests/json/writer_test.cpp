#include "callgate/json/writer.h"

#include <gtest/gtest.h>

namespace callgate::json {
namespace {

TEST(Restyle, HidesNothing) {
  // NOLINTBEGIN(misc-misleading-bidirectional): that is the input
  EXPECT_EQ(
      restyle("{ \"a\" : [1.10,{}],\n\"b\":\"\\u0072m \u202E\x7f\U000E0041\uFE0F é\"}", Layout::indented),
      "{\n  \"a\": [\n    1.10,\n    {}\n  ],\n  \"b\": \"rm \\u202e\\u007f\\udb40\\udc41\\ufe0f é\"\n}");
  // NOLINTEND(misc-misleading-bidirectional)
}

TEST(Members, EscapesAKeyThatIsNotItsOwn) {
  EXPECT_EQ(Members().flag("a", true).named(R"(b\")", "1").object(), R"({"a":true,"b\\\"":1})");
}

}  // namespace
}  // namespace callgate::json
