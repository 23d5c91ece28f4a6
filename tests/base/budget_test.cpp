#include "callgate/base/budget.h"

#include <gtest/gtest.h>

namespace callgate {
namespace {

TEST(Budget, IsSharedAndReturned) {
  Budget budget(100);
  Lease second(budget);
  {
    Lease first(budget);
    EXPECT_TRUE(first.cover(Lease::kFree + 100));
    EXPECT_TRUE(second.cover(Lease::kFree));
    EXPECT_FALSE(second.cover(Lease::kFree + 1));
  }
  EXPECT_TRUE(second.cover(Lease::kFree + 100));
}

}  // namespace
}  // namespace callgate
