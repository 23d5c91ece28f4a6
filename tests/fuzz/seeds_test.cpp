#include <gtest/gtest.h>

#include "callgate/base/unicode.h"
#include "support/dice.h"
#include "targets.h"

namespace callgate::fuzz {
namespace {

TEST(FuzzTargets, HoldForTheirSeedsAndForSeededChangesToThem) {
  testing::Dice dice(11);
  for (const Target& target : all_targets()) {
    for (const std::string& seed : target.seeds) {
      std::string input = seed;
      for (int round = 0; round < 100; ++round) {
        EXPECT_NO_THROW(target.check(input)) << target.name << ": " << text::printable(input);
        if (dice.one_in(2) || input.empty()) input = seed;
        input.replace(dice.below(input.size()), dice.below(3),
                      seed.substr(dice.below(seed.size()), dice.below(4)));
      }
    }
  }
}

}  // namespace
}  // namespace callgate::fuzz
