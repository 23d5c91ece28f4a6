#include "callgate/audit/refusals.h"

#include <gtest/gtest.h>

#include "callgate/base/text.h"

namespace callgate::audit {
namespace {

TEST(Refusals, AreCountedPastACallersAllowanceWhichComesBack) {
  Refusals refusals;
  const auto now = Refusals::Steady::now();
  const Refusals::Refusal anns{"1", "ann", "shop", "wipe", "hidden"};
  for (int i = 0; i < Refusals::kBurst; ++i) ASSERT_FALSE(refusals.count(anns, now));
  const auto summary = refusals.count(anns, now);
  EXPECT_TRUE(summary);
  EXPECT_EQ(refusals.count(anns, now), summary);
  EXPECT_FALSE(refusals.count({"2", "bob"}, now));
  EXPECT_FALSE(refusals.count(anns, now + Refusals::kOneEvery));

  EXPECT_EQ(refusals.take_summaries(now), "");
  const std::string line = refusals.take_summaries(now + Refusals::kSummaryEvery);
  EXPECT_TRUE(text::contains(line, R"("caller":"ann","outcome":"denied","count":2,)")) << line;
  EXPECT_TRUE(line.ends_with(R"("kinds":[{"server":"shop","tool":"wipe","code":"hidden","count":2}])"
                             "\n"))
      << line;
  EXPECT_EQ(refusals.take_summaries(now + Refusals::kSummaryEvery), "");
}

}  // namespace
}  // namespace callgate::audit
