#include "../../src/upstream/channel_pool.h"

#include <gtest/gtest.h>

#include "callgate/json/spans.h"
#include "support/running_gate.h"

namespace callgate::upstream {
namespace {

using testing::call;
using testing::result;

/// Stands in for a child's pipes.
struct FakeChannel final : Channel {
  explicit FakeChannel(Listener& to) : listener(&to) {}
  void send(gate::Judged judged, Sent sent) override {
    lines.push_back(judged.request().body);
    sent(nullptr);
  }
  [[nodiscard]] std::string label() const override { return "fake"; }
  void pause() override {}
  void resume() override {}
  void cancel() override { listener = nullptr; }

  [[nodiscard]] std::string id_of(std::size_t line) const {
    return std::string(json::find_span(lines.at(line), {"id"}));
  }
  void say(std::string_view text) {
    mcp::MessageBuffer message(kMiB, budget);
    message.add(text);
    listener->on_message(std::move(message));
  }

  Listener* listener;
  std::vector<std::string> lines;
  Budget budget{kMiB};
};

class Channels : public ::testing::Test {
 protected:
  /// Returns its id.
  std::string open_session() {
    const testing::Client& client = running.submit({.body = testing::request("0", "initialize")});
    if (client.ends == 0) channels.back()->say(result(channels.back()->id_of(0)));
    return client.head.session;
  }

  net::Loop loop;
  Settings settings{.launch = {{"server"}}, .max_sessions = 2};
  std::vector<std::shared_ptr<FakeChannel>> channels;
  ChannelPool pool{loop, settings, [this](const gate::Request& /*first*/, Channel::Listener& listener) {
                     return channels.emplace_back(std::make_shared<FakeChannel>(listener));
                   }};
  testing::RunningGate running{loop, pool, "default: allow"};
};

TEST_F(Channels, AreOneToASessionUpToTheCap) {
  const std::string first = open_session();
  EXPECT_NE(open_session(), first);
  EXPECT_EQ(open_session(), "");
  EXPECT_EQ(channels.size(), 2);
  running.submit({.verb = gate::Verb::end_session, .session = first});
  EXPECT_EQ(channels.front()->listener, nullptr);
  EXPECT_EQ(running.submit({.body = call("1", "read"), .session = first}).head.status, 404);
  EXPECT_NE(open_session(), "");
}

TEST_F(Channels, KeepEqualIdsApartAndGiveEachBackAsWritten) {
  const std::string session = open_session();
  const auto& early = running.submit({.body = call("7", "read"), .session = session});
  const auto& late = running.submit({.body = call("7.0", "read"), .session = session});
  FakeChannel& channel = *channels.front();
  channel.say(result(channel.id_of(2), R"({"n":2})"));
  channel.say(result(channel.id_of(1), R"({"n":1})"));
  EXPECT_EQ(early.messages, std::vector{result("7", R"({"n":1})")});
  EXPECT_EQ(late.messages, std::vector{result("7.0", R"({"n":2})")});
}

TEST_F(Channels, CarryACancellationUnderTheNumberThatTheServerKnows) {
  const std::string session = open_session();
  const auto& client = running.submit({.body = call(R"("a")", "read"), .session = session});
  running.submit(
      {.body = R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a"}})",
       .session = session});
  const FakeChannel& channel = *channels.front();
  EXPECT_EQ(json::find_span(channel.lines.at(2), {"params", "requestId"}), channel.id_of(1));
  EXPECT_EQ(client.ends, 1);
  EXPECT_TRUE(client.messages.empty());
}

TEST_F(Channels, TakeOnlyAnswersThatTheServerAskedFor) {
  const std::string session = open_session();
  FakeChannel& channel = *channels.front();
  channel.say(testing::request("5", "roots/list"));
  for (const char* id : {"4", "5", "5"})
    EXPECT_EQ(running.submit({.body = result(id), .session = session}).head.status, 202);
  EXPECT_EQ(channel.lines.size(), 2);
  EXPECT_EQ(channel.lines.back(), result("5"));
}

TEST_F(Channels, AnswerWhatIsInFlightWhenTheServerExits) {
  const auto& client = running.submit({.body = call("1", "read"), .session = open_session()});
  channels.front()->listener->on_closed({.message = "it exited"});
  EXPECT_EQ(client.head.status, 502);
  EXPECT_EQ(json::find_span(client.messages.at(0), {"id"}), "1");
}

}  // namespace
}  // namespace callgate::upstream
