#include "../../src/frontend/conversation.h"

#include <gtest/gtest.h>

#include "callgate/json/spans.h"
#include "support/running_gate.h"

namespace callgate::frontend {
namespace {

using testing::call;
using testing::result;

/// A client on one channel, as on stdio, before a server with sessions.
class OneChannel : public ::testing::Test, Conversation::Channel {
 protected:
  void write(std::string line) {
    conversation.receive({.body = std::move(line)});
    running.settle();
  }
  [[nodiscard]] const gate::Judged& last_sent() const { return server.seen.back()->judged; }
  void answer(std::string_view body, gate::ReplyHead head = {}) const {
    server.seen.back()->answer(body, std::move(head));
    running.settle();
  }
  void open(const std::string& session) const {
    answer(result(last_sent().id().text(), R"({"protocolVersion":"2025-11-25"})"), {.session = session});
  }

  std::vector<std::string> heard;
  net::Loop loop;
  testing::Server server;
  testing::RunningGate running{loop, server, "default: deny\ntools: {read: {}}"};
  Conversation conversation{running.gate, running.gate, identity::anonymous(), "stdio", *this};

 private:
  void say(std::string_view message) override { heard.emplace_back(message); }
  [[nodiscard]] bool congested() const override { return false; }
  void on_progress() override {}
};

TEST_F(OneChannel, KeepsMessagesBehindInitializeAndThenSendsThemInItsSession) {
  write(testing::request("0", "initialize"));
  write(call("1", "read"));
  ASSERT_EQ(server.seen.size(), 1);
  open("s1");
  EXPECT_EQ(last_sent().request().session, "s1");
  EXPECT_EQ(last_sent().request().headers.find("MCP-Protocol-Version"), "2025-11-25");
  EXPECT_FALSE(conversation.quiet());
  answer("{\"jsonrpc\":\"2.0\",\n\"id\":1,\"result\":{}}");
  EXPECT_EQ(heard.at(1).find('\n'), std::string::npos);
  EXPECT_TRUE(conversation.quiet());
}

TEST_F(OneChannel, AnswersWhatIsMalformedOrRefusedItself) {
  write("{");
  write(call("1", "wipe"));
  EXPECT_TRUE(server.seen.empty());
  EXPECT_EQ(json::find_span(heard.at(0), {"error", "code"}), "-32700");
  EXPECT_EQ(json::find_span(heard.at(1), {"result", "isError"}), "true");
}

TEST_F(OneChannel, OpensANewSessionUnseenWhenTheServerHasLostIt) {
  write(testing::request("0", "initialize"));
  open("s1");
  write(call("1", "read"));
  answer("", {.status = 404});
  EXPECT_EQ(json::find_span(heard.at(1), {"id"}), "1");
  write(call("2", "read"));
  EXPECT_EQ(last_sent().method(), mcp::Method::initialize);
  open("s2");
  answer("", {.status = 202});
  EXPECT_EQ(last_sent().request().body, call("2", "read"));
  EXPECT_EQ(last_sent().request().session, "s2");
  EXPECT_EQ(heard.size(), 2);
}

TEST_F(OneChannel, StopsListeningToARequestThatIsCancelled) {
  write(call("1", "read"));
  write(R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}})");
  EXPECT_EQ(server.seen.front()->sink, nullptr);
  EXPECT_EQ(last_sent().method(), mcp::Method::cancelled);
  EXPECT_TRUE(heard.empty());
}

}  // namespace
}  // namespace callgate::frontend
