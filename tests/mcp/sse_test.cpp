#include "callgate/mcp/sse.h"

#include <gtest/gtest.h>

#include "callgate/mcp/lists.h"
#include "callgate/mcp/outline.h"

namespace callgate::mcp {
namespace {

/// Parses a stream and writes it again, an event at a time.
class Rewriter final : public SseParser::Listener {
 public:
  Buffer out;

  void on_event_data(std::string_view piece) override { data_ += piece; }
  void on_event(std::string_view rest, const EventFields& fields) override {
    writer_.event(out, data_ + std::string(rest), fields);
    data_.clear();
  }
  void on_comment(std::string_view comment) override { writer_.comment(out, comment); }

 private:
  SseWriter writer_;
  std::string data_;
};

TEST(Sse, ReadsEverySpellingCutAnywhere) {
  const std::string_view stream =
      "\xEF\xBB\xBFid: 1\r\ndata:\r\n\r\n: ping\nretry:5\r\revent:message\ndata:{\"a\":\ndata\ndata:  "
      "1}\nid:2\nother: x\n\n"
      "data: never finished";
  for (std::size_t size = 1; size <= stream.size(); ++size) {
    SseParser parser;
    Rewriter rewriter;
    for (std::size_t at = 0; at < stream.size(); at += size)
      ASSERT_TRUE(parser.feed(stream.substr(at, size), rewriter));
    ASSERT_EQ(
        rewriter.out.view(),
        "id: 1\ndata: \n\n: ping\n\nretry: 5\n\nevent: message\nid: 2\ndata: {\"a\":\ndata: \ndata:  1}\n\n")
        << size;
  }
}

TEST(Sse, BoundsFieldsButNotComments) {
  Rewriter rewriter;
  EXPECT_TRUE(SseParser().feed(":" + std::string(100000, 'x') + "\n", rewriter));
  EXPECT_FALSE(SseParser().feed("id:" + std::string(100000, 'x') + "\n", rewriter));
}

TEST(Sse, DataCannotForgeAField) {
  Buffer out;
  SseWriter().event(out, "a\r\rid: 9", {});
  EXPECT_EQ(out.view(), "data: a\ndata: \ndata: id: 9\n\n");
}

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

std::string filtered(std::string_view result) {
  const auto keep = [](std::string_view tool, std::string_view /*entry*/) { return tool == "read"; };
  return with_private_scope(
      filter_list(R"({"result":)" + std::string(result) + "}", kLists.front(), keep).value_or("error"));
}

TEST(ToolList, ChangesNothingElse) {
  EXPECT_EQ(
      filtered(
          R"({"tools":[{"name":"w\u0069pe"}, {"n":1.10,"name":"read"}], "nextCursor":"c","cacheScope":"public"})"),
      R"({"result":{"tools":[{"n":1.10,"name":"read"}], "nextCursor":"c","cacheScope":"private"}})");
}

TEST(ToolList, NeverFailsOpen) {
  for (const auto* result :
       {R"({"tools":[],"tools":[{"name":"wipe"}]})", R"({"tools":[],"Tools":[{"name":"wipe"}]})",
        R"({"tools":[{"name":"read","name":"wipe"}]})", R"({"tools":[{"name":"read","NAME":"wipe"}]})",
        R"({"tools":{"name":"wipe"}})", R"({"tools":["wipe"]})", R"({"tools":[{"name":["wipe"]}]})",
        R"({"tools":[)", R"({"tools":[]},"result":{"tools":[{"name":"wipe"}]})", "[]"}) {
    EXPECT_EQ(filtered(result), "error") << result;
  }
}

}  // namespace
}  // namespace callgate::mcp
