#include <gtest/gtest.h>

#include "callgate/base/budget.h"

namespace callgate {
namespace {

class Shares : public ::testing::Test {
 protected:
  Shares() { budget.set_share(2 * kMiB); }

  Budget budget{8 * kMiB};
  Account ann{budget, 1};
  Account bob{budget, 2};
};

TEST_F(Shares, BoundACallersBuffersTogetherButNotItsOnlyOne) {
  Lease first(ann);
  Lease second(ann);
  EXPECT_TRUE(first.cover(3 * kMiB));
  EXPECT_FALSE(second.cover(kMiB));
  EXPECT_EQ(second.refusal().status, 429);
  EXPECT_TRUE(second.cover(Lease::kFree));
  EXPECT_TRUE(Lease(bob).cover(kMiB));
  first.release();
  EXPECT_TRUE(second.cover(kMiB));
}

TEST_F(Shares, AreStillBlamedWhenMemoryIsFreedAfterTheRefusal) {
  Lease first(ann);
  Lease second(ann);
  EXPECT_TRUE(first.cover(2 * kMiB));
  EXPECT_FALSE(second.cover(kMiB));
  first.release();
  EXPECT_EQ(second.refusal().status, 429);
}

TEST_F(Shares, LeaveRoomForOthersWhateverOneCallerOverdraws) {
  Lease unread(ann);
  unread.account_for(100 * kMiB);
  Lease other(bob);
  EXPECT_TRUE(other.cover(3 * kMiB));
  EXPECT_FALSE(other.cover(5 * kMiB));
  EXPECT_EQ(other.refusal().status, 503);
  unread.release();
  other.release();
  EXPECT_EQ(budget.used(), 0U);
}

}  // namespace
}  // namespace callgate
