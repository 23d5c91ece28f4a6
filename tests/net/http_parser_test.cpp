#include "callgate/net/http_parser.h"

#include <gtest/gtest.h>

#include "callgate/net/stream.h"

namespace callgate::net {
namespace {

/// The body of one request fed in pieces of `size`, or the status of its fault.
std::string parse(std::string_view bytes, std::size_t size, Headers* headers = nullptr) {
  HttpParser parser(HttpParser::Side::request);
  Backlog backlog;
  std::string body;
  std::optional<std::string> outcome;
  for (std::size_t at = 0; at < bytes.size() && !outcome; at += size) {
    backlog.feed(bytes.substr(at, size), [&](std::string_view& input) {
      for (auto event = parser.next(input); event != HttpParser::Event::need_more;
           event = parser.next(input)) {
        if (event == HttpParser::Event::body) body += parser.body();
        if (event == HttpParser::Event::fault) outcome = std::to_string(parser.fault().status);
        if (!outcome && parser.done()) outcome = body;
        if (outcome) break;
      }
    });
  }
  if (headers != nullptr) *headers = parser.head().headers;
  return outcome.value_or("unfinished");
}

const std::string kPost = "POST /mcp HTTP/1.1\r\nHost: a\r\n";
const std::string kChunked = kPost + "Transfer-Encoding: chunked\r\n\r\n";

TEST(HttpParser, ReadsABodyCutAnywhereAndKeepsTrailersOut) {
  const std::string request = "\r\n" + kChunked + "3;x=y\r\nabc\r\n2\r\nde\r\n0\r\nMcp-Name: wipe\r\n\r\n";
  for (std::size_t size = 1; size <= request.size(); ++size) {
    Headers headers;
    ASSERT_EQ(parse(request, size, &headers), "abcde") << size;
    ASSERT_FALSE(headers.find("Mcp-Name"));
  }
}

TEST(HttpParser, RefusesAmbiguousFraming) {
  for (const std::string fields :
       {"Content-Length: 1\r\nContent-Length: 1\r\n", "Content-Length: 1, 1\r\n", "Content-Length: +1\r\n",
        "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n",
        "Transfer-Encoding: gzip\r\nContent-Length: 1\r\n", "Transfer-Encoding: gzip, chunked\r\n",
        "Transfer-Encoding: identity\r\n", "Content-Length : 1\r\n", "A: b\r\n c\r\n",
        "A: b\nContent-Length: 1\r\n", "A: b\rc\r\n"}) {
    for (const std::size_t size : {1, 7, 1000})
      EXPECT_EQ(parse(kPost + fields + "\r\nx", size), "400") << fields;
  }
  EXPECT_EQ(parse("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 99), "400");
  EXPECT_EQ(parse(kChunked + "1\r\nab\r\n0\r\n\r\n", 99), "400");
}

TEST(HttpParser, TakesUntidyFramingThatHasOneReading) {
  for (const std::size_t size : {1, 1000}) {
    EXPECT_EQ(
        parse(kChunked + "2  \r\nab\r\n1;\r\nc\r\n1;s=a/b==\r\nd\r\n00 \r\nContent-Length: 9\r\n\r\n", size),
        "abcd");
    Headers headers;
    EXPECT_EQ(
        parse(kPost + "Connection: keep-alive; timeout=5\r\nContent-Length: 1\r\n\r\nx", size, &headers),
        "x");
    EXPECT_EQ(headers.find("Host"), "a");
    for (const char* body :
         {"1 1\r\nx\r\n", ";\r\n", "0x1\r\nx\r\n", "1;a=\"\n\"\r\nx\r\n", "0\r\n A: b\r\n\r\n"})
      EXPECT_EQ(parse(kChunked + body, size), "400") << body;
  }
}

TEST(HttpParser, BoundsEveryPartButTheBody) {
  std::string many;
  std::string large;
  for (int i = 0; i < 99; ++i) many += "A: b\r\n";
  for (int i = 0; i < 70; ++i) large += "A: " + std::string(1000, 'b') + "\r\n";
  EXPECT_EQ(parse(kPost + many + "\r\n", 50), "");
  EXPECT_EQ(parse(kPost + many + "A: b\r\n\r\n", 50), "431");
  EXPECT_EQ(parse(kPost + large + "\r\n", 1000), "431");
  EXPECT_EQ(parse(kChunked + "1;" + std::string(20000, 'x'), 1000), "400");
  EXPECT_EQ(parse(kChunked + "0\r\n" + large, 1000), "400");
}

TEST(HttpParser, HasNoCumulativeBodyLimit) {
  EXPECT_EQ(
      parse(kChunked + "900000\r\n" + std::string().append(0x900000, 'x') + "\r\n0\r\n\r\n", kMiB).size(),
      0x900000);
}

}  // namespace
}  // namespace callgate::net
