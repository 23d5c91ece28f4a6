#include "callgate/mcp/param_headers.h"

#include <gtest/gtest.h>

#include "callgate/json/reader.h"

namespace callgate::mcp {
namespace {

TEST(ParamHeaders, RepeatTheMarkedArguments) {
  ParamHeaders params;
  params.learn(R"({"result":{"tools":[{"name":"t","inputSchema":{"properties":{
      "a":{"x-mcp-header":"A"}, "b":{"properties":{"n":{"x-mcp-header":"N"}}}, "c":{"x-mcp-header":"bad\r\nname"}, "d":{"x-mcp-header":"D"}}}}]}})");
  json::Reader reader;
  const json::Value call =
      reader.read(R"({"name":"t","arguments":{"a":"x\ny","b":{"n":42},"c":"z","d":null}})").root;
  Headers headers;
  params.add_to(headers, call);
  Buffer written;
  for (const auto [name, value] : headers) append_field(written, name, value);
  EXPECT_EQ(view(written), "Mcp-Param-A: =?base64?eAp5?=\r\nMcp-Param-N: 42\r\n");
  EXPECT_FALSE(params.check({{"mcp-param-a", "=?base64?eAp5?="}, {"Mcp-Param-N", "42.0"}}, call));
  EXPECT_TRUE(params.check({{"Mcp-Param-A", "=?base64?eAp5?="}, {"Mcp-Param-N", "43"}}, call));
  EXPECT_TRUE(params.check({{"Mcp-Param-N", "42"}}, call));
  headers.add("Mcp-Param-D", "made up");
  EXPECT_TRUE(params.check(headers, call));
}

}  // namespace
}  // namespace callgate::mcp
