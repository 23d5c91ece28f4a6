#include "callgate/net/loop.h"

#include <gtest/gtest.h>

#include <string>

namespace callgate::net {
namespace {

TEST(Loop, RunsATurnsPhasesInOrderAndEachTaskOnce) {
  Loop loop;
  std::string order;
  Deferred record(loop, [&] { order += "record "; }, Phase::record);
  Deferred write(loop, [&] { order += "write "; }, Phase::write);
  Deferred store(
      loop,
      [&] {
        order += "store ";
        record.schedule();
      },
      Phase::store);
  for (Deferred* each : {&write, &store, &write, &store}) each->schedule();
  loop.run_until([&] { return !order.empty(); });
  EXPECT_EQ(order, "store record write ");
}

TEST(Timer, ExpiresOnlyAtItsLatestDeadline) {
  using namespace std::chrono_literals;
  Loop loop;
  std::string order;
  Timer put_off(loop, [&] { order += "put off "; });
  Timer cancelled(loop, [&] { order += "cancelled "; });
  Timer brought_forward(loop, [&] { order += "brought forward "; });
  auto destroyed = std::make_unique<Timer>(loop, [&] { order += "destroyed "; });
  for (Timer* each : {&put_off, &cancelled, destroyed.get()}) each->set(0ms);
  put_off.set(1h);
  cancelled.cancel();
  destroyed.reset();
  brought_forward.set(1h);
  brought_forward.set(50ms);
  loop.run_until([&] { return !order.empty(); });
  EXPECT_EQ(order, "brought forward ");
  EXPECT_TRUE(put_off.is_set());
  EXPECT_FALSE(brought_forward.is_set());
}

}  // namespace
}  // namespace callgate::net
