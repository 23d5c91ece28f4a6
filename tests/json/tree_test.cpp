#include "callgate/json/tree.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace callgate::json {

TEST(Tree, LeavesNothingInvisibleInKeysOrValues) {
  EXPECT_EQ(
      json::dump({{"z\u200b", "\x1b\x7f\xff"}, {"a", Tree::array({Tree::object(), text_or_null(""), -1})}}),
      R"({"z\u200b":"\u001b\u007f\ufffd","a":[{},null,-1]})");
}

TEST(Tree, KeepsTheSpellingOfWhatIsVerbatim) {
  EXPECT_EQ(json::dump({{"amount", verbatim("9007199254740993.10")}}), R"({"amount":9007199254740993.10})");
}

}  // namespace callgate::json
