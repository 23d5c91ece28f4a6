#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <string>

#include "callgate/mcp/message.h"
#include "callgate/net/http_parser.h"

namespace callgate {
namespace {

/// With `rows` small objects among its arguments. An oversized number sends it down the slow path.
void reading_a_call(benchmark::State& state) {
  std::string rows;
  for (std::int64_t row = 0; row < state.range(0); ++row)
    rows += fmt::format(R"({{"id":{0},"name":"row {0}"}},)", row);
  const std::string call = fmt::format(
      R"({{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"add","arguments":{{"repo":"widgets","rows":[{}{}]}}}}}})",
      rows, state.range(1) == 0 ? "1" : std::string(30, '9'));
  json::Reader reader;
  for ([[maybe_unused]] const auto round : state) {
    if (mcp::read_message(reader, call).error) state.SkipWithError("the call was refused");
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(call.size()));
}
BENCHMARK(reading_a_call)->ArgNames({"rows", "slow"})->ArgsProduct({{5, 4'000}, {0, 1}});

void reading_a_head(benchmark::State& state) {
  net::HttpParser parser(net::HttpParser::Side::request);
  for ([[maybe_unused]] const auto round : state) {
    std::string_view head =
        "POST /mcp HTTP/1.1\r\nHost: mcp.example.com\r\nAccept: application/json, text/event-stream\r\n"
        "Content-Type: application/json\r\nMCP-Protocol-Version: 2025-11-25\r\nContent-Length: 300\r\n\r\n";
    parser.reset();
    if (parser.next(head) != net::HttpParser::Event::head) state.SkipWithError("the head was refused");
  }
}
BENCHMARK(reading_a_head);

}  // namespace
}  // namespace callgate
