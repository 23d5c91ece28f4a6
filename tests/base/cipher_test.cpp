#include "callgate/base/cipher.h"

#include <gtest/gtest.h>

namespace callgate::crypto {
namespace {

TEST(Cipher, OpensOnlyWhatItSealedForThatPurpose) {
  const Cipher old({"first"});
  const std::string sealed = old.seal("ann", "a token");
  EXPECT_NE(sealed, old.seal("ann", "a token"));
  EXPECT_EQ(old.open("ann", sealed), "a token");
  EXPECT_EQ(Cipher({"second", "first"}).open("ann", sealed), "a token");
  EXPECT_FALSE(Cipher({"second"}).open("ann", sealed));
  EXPECT_FALSE(old.open("bob", sealed));
  for (std::size_t i = 0; i < sealed.size(); ++i) {
    std::string changed = sealed;
    changed[i] = changed[i] == 'A' ? 'B' : 'A';
    EXPECT_FALSE(old.open("ann", changed));
    EXPECT_FALSE(old.open("ann", sealed.substr(0, i)));
  }
}

}  // namespace
}  // namespace callgate::crypto
