#include "callgate/json/fingerprint.h"

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "callgate/json/owned.h"
#include "callgate/json/writer.h"
#include "support/dice.h"

namespace callgate::json {
namespace {

std::string fingerprint_of(std::string_view text) {
  Buffer bytes;
  append_fingerprint(bytes, parse(text).value());
  return fmt::to_string(bytes);
}

// Stored approvals and audit records hold hashes of these bytes.
TEST(Fingerprint, KeepsItsFormat) {
  using namespace std::string_literals;
  EXPECT_EQ(fingerprint_of(R"({"\u00e9":[null,true,false,300,-1],"z":-1.5,"":"s"})"),
            "\10\3"
            "\6\0\6\1s"
            "\6\1z\5\4-1.5"
            "\6\2\xc3\xa9\7\5\0\2\1\3\xac\2\4\0"s);
}

TEST(Fingerprint, HasAllOfAValueThatFillsManyBlocks) {
  for (const std::size_t size : {127, 128, 512, 513, 5000}) {
    const std::string word(size, 'x');
    const std::string one = fingerprint_of(quote(word));
    EXPECT_TRUE(one.ends_with(word));
    std::string expected = "\7\100";
    for (int i = 0; i < 64; ++i) expected += one;
    EXPECT_EQ(fingerprint_of(list(std::vector(64, quote(word)), std::identity())), expected);
  }
}

std::string some_value(testing::Dice& dice, int depth) {
  if (depth == 0 || dice.one_in(3)) {
    return dice.pick({"null",
                      "true",
                      "false",
                      "0",
                      "-0.0",
                      "1",
                      "1.0",
                      "10e-1",
                      "-1",
                      "1.5",
                      R"("1")",
                      R"("")",
                      R"("a")",
                      R"("\u0061")",
                      "9223372036854775808",
                      "9223372036854775808.0",
                      "-9223372036854775808",
                      "-9223372036854775808.0",
                      "100000000000000000001",
                      "100000000000000000002"});
  }
  std::vector<std::string> keys{"", "a", "b", "ab", "é"};
  std::vector<std::string> values;
  Members members;
  for (std::size_t count = dice.below(3); count > 0; --count) {
    const auto key = keys.begin() + static_cast<std::ptrdiff_t>(dice.below(keys.size()));
    members.named(*key, values.emplace_back(some_value(dice, depth - 1)));
    keys.erase(key);
  }
  return dice.one_in(2) ? members.object() : list(values, std::identity());
}

TEST(Fingerprint, IsEqualExactlyWhenTheCanonicalTextIs) {
  testing::Dice dice(3);
  std::map<std::string, std::string> texts;
  std::map<std::string, std::string> prints;
  for (int round = 0; round < 3000; ++round) {
    const std::string value = some_value(dice, 1 + (round % 2));
    const std::string text = canonical(parse(value).value());
    const std::string print = fingerprint_of(value);
    ASSERT_EQ(texts.try_emplace(print, text).first->second, text);
    ASSERT_EQ(prints.try_emplace(text, print).first->second, print) << value;
  }
}

TEST(Fingerprint, IgnoresTheOrderOfAnyNumberOfKeys) {
  for (const int size : {16, 17, 300}) {
    Members rising;
    Members falling;
    for (int i = 0; i < size; ++i) {
      rising.named(std::to_string(i), std::to_string(i));
      falling.named(std::to_string(size - 1 - i), std::to_string(size - 1 - i));
    }
    EXPECT_EQ(fingerprint_of(rising.object()), fingerprint_of(falling.object()));
  }
}

}  // namespace
}  // namespace callgate::json
