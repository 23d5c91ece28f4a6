#include "callgate/gate/session_table.h"

#include <gtest/gtest.h>

namespace callgate::gate {
namespace {

TEST(SessionTable, MakesRoomOnlyByEndingALongIdleSessionOfTheSameCaller) {
  using namespace std::chrono_literals;
  SessionTable ledger;
  const SessionTable::Time start;
  EXPECT_TRUE(ledger.open("ann", "1", 2, start, 30min).granted);
  EXPECT_TRUE(ledger.open("ann", "2", 2, start, 30min).granted);
  ledger.leave("ann", "2", start);
  EXPECT_FALSE(ledger.open("ann", "3", 2, start + 30s, 30min).granted);
  EXPECT_TRUE(ledger.open("bob", "1", 2, start + 30s, 30min).granted);
  const auto later = ledger.open("ann", "3", 2, start + 2min, 30min);
  EXPECT_TRUE(later.granted);
  EXPECT_EQ(later.displaced, "2");
  EXPECT_FALSE(ledger.open("ann", "4", 2, start + 10min, 30min).granted);
}

}  // namespace
}  // namespace callgate::gate
