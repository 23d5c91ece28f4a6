#include "callgate/mcp/message.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "callgate/mcp/mirror.h"

namespace callgate::mcp {
namespace {

/// "CODE ID", with code 0 for a message that is accepted.
std::string verdict(std::string_view members, const Headers& headers = {}) {
  json::Reader reader;
  const Message message = read_message(reader, fmt::format(R"({{"jsonrpc":"2.0",{}}})", members));
  const auto error = message.error ? message.error : check_mirror(headers, message);
  return fmt::format("{} {}", error ? error->code : 0, message.id.text());
}

std::string call(std::string_view params) {
  return fmt::format(R"("id":1,"method":"tools/call","params":{{{}}})", params);
}

TEST(Message, KeepsAnIdAsWritten) {
  for (const std::string id :
       {"0", "-5", "1.50", "123456789012345678901234567890", R"("\u0061\ud800")", R"("")"}) {
    EXPECT_EQ(verdict(R"("method":"ping","id":)" + id), "0 " + id);
  }
}

TEST(Message, RefusesEnvelopesWithTwoReadings) {
  EXPECT_EQ(verdict(R"("id":1,"method":"ping","Method":"tools/call")"), "-32600 1");
  EXPECT_EQ(verdict(R"("id":1,"method":"ping","param\u017f":{})"), "-32600 1");
  EXPECT_EQ(verdict(R"("id":1,"method":"ping","result":{})"), "-32600 1");
  EXPECT_EQ(verdict(R"("id":1,"id":2,"method":"ping")"), "-32600 null");
  EXPECT_EQ(verdict(R"("id":1,"method":["tools/call"])"), "-32600 1");
  EXPECT_EQ(verdict(R"("id":{},"method":"ping")"), "-32600 null");
  EXPECT_EQ(verdict(R"("id":null,"method":"tools/list")"), "-32600 null");
  EXPECT_EQ(verdict(R"("method":"tasks/anything")"), "-32600 null");
}

TEST(Message, RefusesImitationsOfGatedMethods) {
  for (const std::string method : {"Tools/Call", "tools/call ", "\\ttools/list", "tools/call\\u0000",
                                   "tools / call", "tool\\u017f/call", "TASKS/new", "tasks/Get"}) {
    EXPECT_EQ(verdict(R"("id":1,"method":")" + method + "\""), "-32600 1") << method;
  }
  EXPECT_EQ(verdict(R"("id":1,"method":"Ping")"), "0 1");
}

TEST(Message, ChecksACallsParams) {
  EXPECT_EQ(verdict(call(R"("name":"a","arguments":null)")), "0 1");
  EXPECT_EQ(verdict(call(R"("name":"a","arguments":{"k":1,"K":2})")), "0 1");
  EXPECT_EQ(verdict(call(R"("name":"a","arguments":{"x":[{"k":1,"k":2}]})")), "-32600 1");
  EXPECT_EQ(verdict(call(R"("name":"a","ARGUMENTS":{})")), "-32600 1");
  EXPECT_EQ(verdict(call(R"("name":"a","_Meta":{})")), "-32600 1");
  EXPECT_EQ(verdict(call(R"("name":"a","tas\u212a":{})")), "-32600 1");
  EXPECT_EQ(verdict(call(R"("name":7)")), "-32602 1");
  EXPECT_EQ(verdict(call(R"("name":"a","arguments":"{}")")), "-32602 1");
  EXPECT_EQ(verdict(R"("id":1,"method":"tools/call","params":["a"])"), "-32602 1");
}

TEST(Message, AcceptsResponsesButNeverAnswersUnderTheirId) {
  EXPECT_EQ(verdict(R"("id":4,"result":{})"), "0 4");
  EXPECT_EQ(verdict(R"("id":null,"error":{})"), "0 null");
  EXPECT_EQ(verdict(R"("id":4,"result":{},"error":{})"), "-32600 null");
}

TEST(Mirror, HeadersMustAgreeWithTheBody) {
  const auto modern =
      call(R"("name":"read","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"})");
  const Header version{"mcp-protocol-version", "2026-07-28"};
  const Header method{"Mcp-Method", "tools/call"};
  const Header name{"Mcp-Name", "read"};
  EXPECT_EQ(verdict(modern, {version, method, name}), "0 1");
  EXPECT_EQ(verdict(modern, {version, method, {"Mcp-Name", "=?base64?cmVhZA==?="}}), "0 1");
  EXPECT_EQ(verdict(modern, {version, method, {"Mcp-Name", "=?base64?d2lwZQ==?="}}), "-32020 1");
  EXPECT_EQ(verdict(modern, {version, method}), "-32020 1");
  EXPECT_EQ(verdict(modern, {version, name}), "-32020 1");
  EXPECT_EQ(verdict(modern, {method, name}), "-32020 1");
  EXPECT_EQ(verdict(modern, {{"MCP-Protocol-Version", "2025-11-25"}, method, name}), "-32020 1");
  EXPECT_EQ(verdict(call(R"("name":"wipe")"), {name}), "-32020 1");
  EXPECT_EQ(verdict(R"("method":"notifications/cancelled")", {version}), "0 null");
}

TEST(Id, IsEqualWhereAPeerWouldConfuseIt) {
  EXPECT_EQ(Id::from_text("1"), Id::from_text("1.0"));
  EXPECT_EQ(Id::from_text("9007199254740993"), Id::from_text("9007199254740992"));
  EXPECT_EQ(Id::from_text(R"("a")"), Id::from_text(R"("\u0061")"));
  EXPECT_NE(Id::from_text("1"), Id::from_text(R"("1")"));
}

}  // namespace
}  // namespace callgate::mcp
