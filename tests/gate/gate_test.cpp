#include <gtest/gtest.h>

#include "support/running_gate.h"

namespace callgate::gate {
namespace {

using testing::call;

class OneCallADay : public ::testing::Test {
 protected:
  bool next_call_goes_out() {
    const std::size_t before = server.seen.size();
    running.submit({.body = call("2", "pay")});
    return server.seen.size() > before;
  }

  net::Loop loop;
  testing::Server server;
  testing::RunningGate running{loop, server,
                               "default: deny\ntools: {pay: {rate_limit: 1/day, marks: [paid]}}"};
};

TEST_F(OneCallADay, IsRefundedIfItsClientLeavesBeforeItIsSent) {
  testing::Client client;
  client.flow = running.gate.submit({.body = call("1", "pay")}, client);
  client.flow.reset();
  running.settle();
  EXPECT_TRUE(server.seen.empty());
  EXPECT_TRUE(running.gate.is_idle());
  EXPECT_TRUE(next_call_goes_out());
  EXPECT_FALSE(next_call_goes_out());
}

TEST_F(OneCallADay, StaysChargedIfItsClientLeavesAfterwards) {
  running.submit({.body = call("1", "pay")}).flow.reset();
  EXPECT_EQ(server.seen.at(0)->sink, nullptr);
  EXPECT_FALSE(next_call_goes_out());
}

TEST_F(OneCallADay, IsRefundedBeforeTheClientHearsThatItWasNotSent) {
  const testing::Client& client = running.submit({.body = call("1", "pay")});
  server.seen.at(0)->sink->on_failure({.message = "unreachable", .sent = false});
  EXPECT_TRUE(client.messages.empty());
  running.settle();
  EXPECT_EQ(client.head.status, 502);
  EXPECT_EQ(client.ends, 1);
  EXPECT_TRUE(next_call_goes_out());
}

TEST_F(OneCallADay, IsAnsweredOnceWhenTheGateWindsDown) {
  const testing::Client& sent = running.submit({.body = call("1", "pay")});
  running.gate.wind_down(Gate::Stage::ending_streams);
  EXPECT_EQ(sent.ends, 0);
  for (int time = 0; time < 2; ++time) running.gate.wind_down(Gate::Stage::ending_all);
  EXPECT_EQ(sent.head.status, 503);
  EXPECT_EQ(sent.messages.size(), 1);
  EXPECT_EQ(running.submit({.body = testing::request("3", "ping")}).head.status, 503);
}

}  // namespace
}  // namespace callgate::gate
