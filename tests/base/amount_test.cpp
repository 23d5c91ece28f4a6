#include "callgate/base/amount.h"

#include <gtest/gtest.h>

namespace callgate {
namespace {

std::string read(std::string_view number) {
  const auto amount = Amount::parse(number);
  return amount ? amount->to_string() : "none";
}

TEST(Amount, IsExactToSixPlacesAndRoundsUp) {
  EXPECT_EQ(read("0.1"), "0.1");
  EXPECT_EQ(read("12e3"), "12000");
  EXPECT_EQ(read("1.0000001"), "1.000001");
  EXPECT_EQ(read("1e-300"), "0.000001");
  EXPECT_EQ(read("0e999999999999999999999"), "0");
  EXPECT_EQ(read("18446744073709551615.5"), "18446744073709551615.5");
  EXPECT_GT(Amount::parse("1e308"), Amount::ceiling());
  EXPECT_FALSE(Amount::parse_exact("1.0000001"));
  for (const auto* bad : {"", "-1", "1,5", "1e", ".", "1.2.3"}) EXPECT_EQ(read(bad), "none") << bad;
}

}  // namespace
}  // namespace callgate
