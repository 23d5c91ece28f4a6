#include "callgate/base/crypto.h"

#include <gtest/gtest.h>

#include "callgate/base/private_hash.h"

namespace callgate::crypto {
namespace {

TEST(Hmac, MatchesRfc4231) {
  EXPECT_EQ(to_hex(hmac_sha256(std::string(20, '\x0b'), "Hi There")),
            "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7");
  const std::string long_key(131, '\xaa');
  const auto* data = "Test Using Larger Than Block-Size Key - Hash Key First";
  const auto* expected = "60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54";
  EXPECT_EQ(to_hex(hmac_sha256(long_key, data)), expected);
  Hasher hasher(long_key);
  for (int round = 0; round < 2; ++round) EXPECT_EQ(std::string(hasher.hex(data).data(), 64), expected);
}

TEST(Base64, HasOneSpelling) {
  EXPECT_EQ(from_base64("cmVhZA=="), "read");
  EXPECT_EQ(from_base64(""), "");
  for (const auto* wrong : {"cmVhZA", "cmVhZB==", " cmVhZA==", "====", "cm!hZA=="}) {
    EXPECT_FALSE(from_base64(wrong)) << wrong;
  }
}

// The expected values are Node's, from its HMAC and AES-GCM.
TEST(PrivateHash, DependsOnTheTextAndNotOnHowItIsCut) {
  PrivateHash hash("key");
  for (const std::size_t step : {1, 7, 16, 4096, 5000}) {
    for (const auto& [size, expected] :
         {std::pair{PrivateHash::kLongestShort,
                    "1e74067fa6ca72b014e6ed4ec1d169696411cce611bc3e3c7f4f9ef9336debc1"},
          {PrivateHash::kLongestShort + 1,
           "f2da8a139103f47b23216463cd081c896feaada653ae6efdf1d388a34a206cd0"}}) {
      for (std::size_t at = 0; at < size; at += step) hash.add(std::string(std::min(step, size - at), 'x'));
      EXPECT_EQ(std::string(hash.finish().data(), 64), expected) << step;
    }
  }
}

}  // namespace
}  // namespace callgate::crypto
