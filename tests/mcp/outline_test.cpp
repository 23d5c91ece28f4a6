#include "callgate/mcp/outline.h"

#include <gtest/gtest.h>

namespace callgate::mcp {
namespace {

TEST(Outline, SeesTheSameCutAnywhere) {
  const std::string_view text =
      R"({"r\u0065sult":{"x":{"id":9,"tools":[]},"s":"\\\"id\":8\\","resultType" : "input_required","requestState":"a\"b"},"id":"q"})";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    Outline outline;
    for (std::size_t at = 0; at < text.size(); at += size) outline.feed(text.substr(at, size));
    ASSERT_TRUE(outline.complete() && outline.has_result && outline.asks_for_input() && outline.lists.none())
        << size;
    ASSERT_EQ(outline.id().text(), R"("q")");
    ASSERT_EQ(outline.request_state(), R"("a\"b")");
  }
}

TEST(Outline, TellsErrorsQuestionsAndLists) {
  EXPECT_EQ(Outline::of(R"({"id":1,"error":{"data":{"code":1},"code":-32602}})").error_code(), -32602);
  EXPECT_EQ(Outline::of(R"({"method":"roots/list","id":0})").request_id().text(), "0");
  EXPECT_TRUE(Outline::of(R"({"Result":{"T\u006fols":[)").lists == only(List::tools));
  EXPECT_FALSE(Outline::of(R"({"id":1,"result":{})").complete());
}

}  // namespace
}  // namespace callgate::mcp
