#include "callgate/mcp/sse.h"

#include <gtest/gtest.h>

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
        view(rewriter.out),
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
  EXPECT_EQ(view(out), "data: a\ndata: \ndata: id: 9\n\n");
}

}  // namespace
}  // namespace callgate::mcp
