#include "callgate/os/spawn.h"

#include <gtest/gtest.h>

namespace callgate::os {
namespace {

TEST(FindProgram, PassesOverFolders) {
  EXPECT_TRUE(find_program("sh").ends_with("/sh"));
  EXPECT_EQ(find_program("."), "");
  EXPECT_EQ(find_program(".."), "");
}

}  // namespace
}  // namespace callgate::os
