#include "callgate/json/skipper.h"

#include <gtest/gtest.h>

#include <random>

namespace callgate::json {
namespace {

/// How much of `text` is within the string or container that was opened just before it.
std::size_t size_byte_by_byte(std::string_view text, bool in_string) {
  std::size_t depth = in_string ? 0 : 1;
  bool is_escaped = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' && !is_escaped) in_string = !in_string;
    if (!in_string && (c == '{' || c == '[')) ++depth;
    if (!in_string && (c == '}' || c == ']')) --depth;
    if (!in_string && depth == 0) return at + 1;
    is_escaped = c == '\\' && !is_escaped;
  }
  return text.size();
}

TEST(Skipper, AgreesWithANaiveReadingHoweverTheTextIsCut) {
  std::mt19937 random(20);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
  constexpr std::string_view kMarks = R"(\\\"{[]})";
  for (int round = 0; round < 5000; ++round) {
    const auto rarity = 1 + (random() % 30);
    std::string text(random() % 400, 'x');
    for (char& c : text) c = random() % rarity == 0 ? kMarks[random() % kMarks.size()] : c;
    const bool in_string = round % 2 == 0;
    Skipper skipper = in_string ? Skipper::in_string() : Skipper::in_container();
    std::size_t size = 0;
    while (!skipper.is_done() && size < text.size())
      size += skipper.feed(std::string_view(text).substr(size, 1 + (random() % 200)));
    ASSERT_EQ(size, size_byte_by_byte(text, in_string)) << text;
  }
}

}  // namespace
}  // namespace callgate::json
