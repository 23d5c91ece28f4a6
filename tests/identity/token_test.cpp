#include "callgate/identity/token.h"

#include <gtest/gtest.h>

namespace callgate::identity {
namespace {

TEST(SharedToken, NeedsTheWholeTokenAsABearer) {
  const SharedToken token("secret");
  EXPECT_TRUE(token.matches(bearer_token("bearer secret")));
  for (const auto* wrong : {"", "secret", "Bearer ", "Bearer secre", "Bearer secrets", "Basic secret"}) {
    EXPECT_FALSE(token.matches(bearer_token(wrong))) << wrong;
  }
}

}  // namespace
}  // namespace callgate::identity
