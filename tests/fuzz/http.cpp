#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include <optional>

#include "callgate/net/http_parser.h"
#include "callgate/net/stream.h"
#include "targets.h"

namespace callgate::fuzz {
namespace {

using net::HttpParser;

struct HttpReading {
  bool failed = false;
  bool done = false;
  /// The first line's parts, and then the body.
  std::string line;
  std::string body;
  std::string fields;
  /// Of the input, after the message.
  std::size_t left = 0;

  bool operator==(const HttpReading&) const = default;
};

HttpReading read_http(HttpParser::Side side, std::string_view input, std::size_t size) {
  HttpParser parser(side);
  net::Backlog backlog;
  HttpReading reading;
  for (; !input.empty() && !parser.done(); input.remove_prefix(std::min(size, input.size()))) {
    backlog.feed(input.substr(0, size), [&](std::string_view& rest) {
      for (auto event = parser.next(rest); event != HttpParser::Event::need_more && !reading.failed;
           event = parser.next(rest)) {
        reading.failed = event == HttpParser::Event::fault;
        reading.body += parser.body();
        if (reading.failed) break;
      }
    });
    if (reading.failed) return {.failed = true};
  }
  const net::HttpHead& head = parser.head();
  reading.done = parser.done();
  reading.line = head.method + head.target + std::to_string(head.status);
  for (const auto [name, value] : head.headers) {
    require(is_header_name(name) && is_header_value(value) && head.headers.find(name));
    reading.fields.append(name).append(":").append(value).append("\n");
  }
  reading.left = input.size() + backlog.size();
  return reading;
}

/// Nothing unless Beast finds a whole message.
template <bool IsRequest>
std::optional<HttpReading> read_with_beast(std::string_view input) {
  boost::beast::http::parser<IsRequest, boost::beast::http::string_body> parser;
  parser.header_limit(UINT32_MAX);
  parser.body_limit(input.size());
  if (input.starts_with("\r\n")) input.remove_prefix(2);
  for (boost::beast::error_code error; !parser.is_done();) {
    if (input.empty()) return std::nullopt;
    input.remove_prefix(parser.put(boost::asio::buffer(input), error));
    if (error) return std::nullopt;
  }
  const auto& message = parser.get();
  HttpReading reading{.done = true, .body = message.body(), .left = input.size()};
  if constexpr (IsRequest) {
    reading.line = std::string(message.method_string()) + std::string(message.target()) + "0";
  } else {
    reading.line = std::to_string(message.result_int());
  }
  return reading;
}

/// Either may refuse what the other reads, but they must never read one message in two ways.
void check_http(std::string_view input) {
  for (const auto side : {HttpParser::Side::request, HttpParser::Side::response}) {
    HttpReading ours = read_http(side, input, SIZE_MAX);
    require(ours == read_http(side, input, piece_size(input)));
    if (!ours.done) continue;
    ours.fields.clear();
    const auto theirs =
        side == HttpParser::Side::request ? read_with_beast<true>(input) : read_with_beast<false>(input);
    require(theirs.value_or(ours) == ours);
  }
}

}  // namespace

Target http_target() {
  return {
      "http",
      check_http,
      {"POST /mcp?a=b HTTP/1.1\r\nHost: a\r\nConnection: keep-alive, close\r\nContent-Length: 2\r\n\r\n{}GET",
       "\r\nPOST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3;x=\"y\"\r\nabc\r\n0\r\nA: b\r\n\r\nnext",
       "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\ntransfer-encoding:\tChunked "
       "\r\n\r\nA\r\n0123456789\r\n0\r\n\r\n",
       "HTTP/1.0 204 \r\nContent-Length: 5\r\n\r\nHTTP/1.1 200\r\n\r\nuntil the end"}};
}

}  // namespace callgate::fuzz
