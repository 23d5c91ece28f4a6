#include <gtest/gtest.h>

#include <random>

#include "callgate/policy/name_index.h"
#include "callgate/policy/pattern.h"

namespace callgate::policy {
namespace {

TEST(PatternIndex, FindsWhatTryingEachPatternWould) {
  std::mt19937 random(20);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
  const auto word_of = [&random](std::string_view letters) {
    std::string word(random() % 7, ' ');
    for (char& letter : word) letter = letters[random() % letters.size()];
    return word;
  };
  PatternIndex index;
  std::vector<std::string> patterns;
  while (patterns.size() < 200) {
    patterns.push_back(word_of("ab*") + "*" + word_of("abc"));
    index.add(patterns.back(), patterns.size() - 1);
    const std::string name = word_of("abc") + word_of("ab");
    std::vector<std::size_t> expected;
    for (std::size_t i = 0; i < patterns.size(); ++i) {
      if (matches(patterns[i], name)) expected.push_back(i);
    }
    ASSERT_EQ(index.matching(name), expected) << name;
  }
}

}  // namespace
}  // namespace callgate::policy
