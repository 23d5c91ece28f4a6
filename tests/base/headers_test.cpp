#include "callgate/base/headers.h"

#include <gtest/gtest.h>

namespace callgate {
namespace {

TEST(MediaType, FindsEveryCharset) {
  EXPECT_TRUE(parse_media_type("application/json; charset=\"UTF-8\"").utf8);
  EXPECT_FALSE(parse_media_type("application/json;charset=utf-8;CHARSET=utf-7").utf8);
  EXPECT_FALSE(parse_media_type("application/json; charset*=utf-16''x").utf8);
}

}  // namespace
}  // namespace callgate
