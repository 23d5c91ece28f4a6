#include "callgate/tracing/context.h"

#include <gtest/gtest.h>

namespace callgate::tracing {
namespace {

TEST(Traceparent, IsReadAsTheW3cSpecifies) {
  const std::string ids = "-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-";
  EXPECT_EQ(Context::parse("00" + ids + "01").value().traceparent(), "00" + ids + "01");
  EXPECT_EQ(Context::parse("07" + ids + "02-more").value().traceparent(), "00" + ids + "00");
  for (const std::string& wrong :
       {std::string(), "00" + ids, "ff" + ids + "01", "00" + ids + "01-more", "07" + ids + "011",
        "00" + ids + "0A", "00-" + std::string(32, '0') + "-00f067aa0ba902b7-01"})
    EXPECT_FALSE(Context::parse(wrong)) << wrong;
}

TEST(Sampler, TakesItsShareOfTraces) {
  const auto taken = [](Sampler sampler, const std::optional<Context>& parent) {
    int count = 0;
    for (int byte = 0; byte < 256; ++byte) {
      Context context;
      context.trace[9] = static_cast<char>(byte);
      count += sampler.takes(context, parent) ? 1 : 0;
    }
    return count;
  };
  EXPECT_EQ(taken({1}, {}), 256);
  EXPECT_EQ(taken({0.25}, {}), 64);
  EXPECT_EQ(taken({0}, {}), 0);
  EXPECT_EQ(taken({0}, Context{.is_sampled = true}), 256);
  EXPECT_EQ(taken({1}, Context()), 0);
  EXPECT_EQ(taken({1, false}, Context()), 256);
}

}  // namespace
}  // namespace callgate::tracing
