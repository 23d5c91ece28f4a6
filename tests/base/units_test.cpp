#include "callgate/base/units.h"

#include <gtest/gtest.h>

namespace callgate {
namespace {

TEST(Units, ReadDurations) {
  EXPECT_EQ(parse_duration("1h30m"), std::chrono::minutes(90));
  EXPECT_EQ(parse_duration("1.5 S"), Duration(1500));
  EXPECT_EQ(parse_duration("60"), std::chrono::seconds(60));
  for (const auto* wrong : {"", "-1s", "5x", "1h30", "s", "1e3s", "99999d"})
    EXPECT_FALSE(parse_duration(wrong)) << wrong;
}

TEST(Units, ReadSizes) {
  EXPECT_EQ(parse_size("16MiB"), 16 * kMiB);
  EXPECT_EQ(parse_size("64 k"), 64 * kKiB);
  EXPECT_FALSE(parse_size("16 apples"));
}

}  // namespace
}  // namespace callgate
