#include "callgate/store/store.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "support/redis_server.h"
#include "support/scratch_folder.h"

namespace callgate::store {
namespace {

using namespace std::chrono_literals;
using Status = Outcome::Status;

Amount amount(std::string_view text) {
  return Amount::parse(text).value();
}

Charge charge(std::string key, std::string_view by, std::string_view most, Duration window = 1h) {
  return {std::move(key), amount(by), amount(most), {window}, "a rule", "a caller"};
}

/// Every test runs on both back ends.
class Stores : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "redis") redis_.emplace();
    store = open();
  }
  void TearDown() override { store.reset(); }
  [[nodiscard]] std::unique_ptr<Store> open(const std::string& prefix = "") const {
    const Settings settings{prefix, 30s};
    return redis_ ? open_redis(RedisAddress::parse(redis_->url()).value(), settings)
                  : open_sqlite(folder_.path, settings);
  }
  [[nodiscard]] Outcome admit(std::vector<Charge> charges) const {
    return store->run(Admit{.charges = std::move(charges)});
  }
  [[nodiscard]] std::string value(const std::string& key) const {
    return store->run(Admit{.tests = {{key, Amount(), Amount::ceiling()}}}).counts.at(0).value.to_string();
  }
  void give_back(const std::string& key, std::string_view by, const Outcome& charged) const {
    EXPECT_EQ(store->run(GiveBack{{{key, amount(by), charged.counts.at(0).opened}}}).status, Status::done);
  }

  std::unique_ptr<Store> store;

 private:
  testing::ScratchFolder folder_;
  std::optional<testing::RedisServer> redis_;
};

TEST_P(Stores, ChargeAllOrNone) {
  const std::vector charges{charge("wide", "1", "5"), charge("narrow", "0.5", "1")};
  EXPECT_EQ(admit(charges).status, Status::done);
  EXPECT_EQ(admit(charges).status, Status::done);
  const Outcome refused = admit(charges);
  EXPECT_EQ(refused.status, Status::over_limit);
  EXPECT_EQ(refused.counts.at(1).ends - refused.counts.at(1).opened, 1h);
  EXPECT_EQ(value("wide") + " " + value("narrow"), "2 1");
}

TEST_P(Stores, KeepCollectionsApartAndWithinTheirBounds) {
  const auto collection = [this](const std::string& name) {
    std::set<std::string> items;
    for (const Item& item : store->run(Get{name}).items) items.insert(item.key + "=" + item.value);
    return items;
  };
  EXPECT_EQ(store->run(Put{"a", "k", "1"}).status, Status::done);
  EXPECT_NE(store->run(Put{.collection = "a", .key = "k", .value = "2", .replaces = false}).status,
            Status::done);
  for (const int hours : {3, 1, 2})
    store->run(
        Put{.collection = "b", .key = std::to_string(hours), .value = "x", .life = hours * 1h, .keep = 2});
  EXPECT_EQ(collection("a"), (std::set<std::string>{"k=1"}));
  EXPECT_EQ(collection("b"), (std::set<std::string>{"2=x", "3=x"}));
  store->run(Put{"a", "k", ""});
  EXPECT_TRUE(collection("a").empty());
}

TEST_P(Stores, ReplaceAnItemOnlyIfItIsAsExpected) {
  const Put change{.collection = "a", .key = "k", .value = "2", .expected = "1"};
  EXPECT_EQ(store->run(change).status, Status::test_failed);
  store->run(Put{"a", "k", "1"});
  EXPECT_EQ(store->run(change).status, Status::done);
  EXPECT_EQ(store->run(change).status, Status::test_failed);
  EXPECT_EQ(store->run(Get{"a"}).items.at(0).value, "2");
}

TEST_P(Stores, AreExactBeyondADouble) {
  const auto* most = "18446744073709551615";
  const Outcome first = admit({charge("k", "18446744073709551614.999999", most)});
  EXPECT_EQ(admit({charge("k", "0.000002", most)}).status, Status::over_limit);
  EXPECT_EQ(admit({charge("k", "0.000001", most)}).status, Status::done);
  give_back("k", "551615.000001", first);
  EXPECT_EQ(value("k"), "18446744073708999999.999999");
}

TEST_P(Stores, ChargeNothingWhenATestFails) {
  EXPECT_EQ(admit({charge("read", "3", "9")}).status, Status::done);
  const Outcome outcome = store->run(Admit{{{"read", Amount(), amount("2")}}, {charge("k", "1", "9")}});
  EXPECT_EQ(outcome.status, Status::test_failed);
  EXPECT_EQ(outcome.counts.at(0).value, amount("3"));
  EXPECT_EQ(value("k"), "0");
}

TEST_P(Stores, GiveBackOnlyToTheWindowThatWasCharged) {
  const Outcome old = admit({charge("k", "1", "1", 30ms)});
  std::this_thread::sleep_for(40ms);
  const Outcome fresh = admit({charge("k", "1", "1")});
  give_back("k", "1", old);
  EXPECT_EQ(value("k"), "1");
  give_back("k", "1", fresh);
  EXPECT_EQ(value("k"), "0");
  EXPECT_TRUE(store->run(List()).records.empty());
}

TEST_P(Stores, UseTheirOwnClock) {
  for (const Duration skew : {-50h, -24h, 0h, 24h, 50h}) {
    Charge daily = charge(std::to_string(skew.count()), "1", "1", 24h);
    daily.window.period = TimeZone().period(wall_clock() + skew, 24h);
    daily.window.next_ends = daily.window.period->ends + 24h;
    const Outcome outcome = admit({daily});
    EXPECT_EQ(outcome.counts.at(0).ends, TimeZone().period(outcome.now, 24h).ends) << skew.count();
  }
}

TEST_P(Stores, SpendEachTicketOnce) {
  store->run(IssueTicket{"t", 1, 1ms});
  store->run(IssueTicket{"t", 3, 1h});
  store->run(IssueTicket{"t", 4, 1h});
  std::this_thread::sleep_for(5ms);
  const Admit again{.charges = {charge("k", "1", "9")}, .ticket = "t"};
  EXPECT_EQ(store->run(again).round, 3);
  EXPECT_EQ(store->run(again).status, Status::ticket_spent);
  EXPECT_EQ(store->run(again).status, Status::done);
  EXPECT_EQ(value("k"), "1");
}

TEST_P(Stores, ListAndResetWithinTheirPrefix) {
  std::vector<Charge> many(2500);
  for (std::size_t i = 0; i < many.size(); ++i) many[i] = charge("k\r\n'" + std::to_string(i), "2", "7");
  EXPECT_EQ(admit(many).status, Status::done);
  store->run(Reset{{many[0].key}});
  EXPECT_TRUE(open("*")->run(List()).records.empty());
  std::set<std::string> keys;
  for (Outcome page = store->run(List());; page = store->run(List{page.cursor})) {
    for (const Record& record : page.records) {
      keys.insert(record.key);
      EXPECT_EQ(record.count.value.to_string() + record.most.to_string() + record.rule + record.caller,
                "27a rulea caller");
    }
    if (page.cursor.empty()) break;
  }
  EXPECT_EQ(keys.size(), many.size() - 1);
  EXPECT_TRUE(keys.contains(many[1].key));
}

TEST_P(Stores, AdmitExactlyTheLimitBetweenThem) {
  std::atomic<int> admitted = 0;
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const auto own = open();
      for (int call = 0; call < 100; ++call)
        admitted += own->run(Admit{.charges = {charge("k", "1", "250")}}).status == Status::done ? 1 : 0;
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(admitted, 250);
}

Admit asking(std::string id, std::string key, Duration life = 1h) {
  return {.charges = {charge("k", "1", "2")},
          .ask = Ask{std::move(key), "holder", 2, std::move(id), life, "about", "params"}};
}

TEST_P(Stores, UseAnApprovalOnceAndWithItsCharges) {
  using State = Approval::State;
  EXPECT_EQ(store->run(asking("a", "call")).status, Status::not_approved);
  EXPECT_EQ(store->run(asking("b", "call")).approvals.at(0).id, "a");
  EXPECT_EQ(store->run(PollRequest{{"a"}, false, true}).approvals.at(0).params, "params");
  EXPECT_EQ(value("k"), "0");
  EXPECT_EQ(store->run(Decide{"a", State::approved, "someone", "fine"}).status, Status::done);
  EXPECT_EQ(store->run(PollRequest{{"a"}, false, true}).approvals.at(0).params, "");
  const Outcome used = store->run(asking("c", "call"));
  EXPECT_EQ(used.status, Status::done);
  EXPECT_EQ(used.approvals.at(0).by + used.approvals.at(0).note + used.approvals.at(0).about + value("k"),
            "someonefineabout1");
  EXPECT_EQ(store->run(Decide{"a", State::approved}).status, Status::test_failed);
  EXPECT_EQ(store->run(asking("d", "call")).approvals.at(0).id, "d");
  store->run(GiveBack{.approval = "a"});
  EXPECT_EQ(store->run(asking("e", "call")).status, Status::done);
  EXPECT_EQ(store->run(asking("f", "other")).status, Status::over_limit);
  EXPECT_EQ(store->run(PollRequest{.all = true}).approvals.size(), 2);
}

TEST_P(Stores, CapPendingRequestsAndLetThemEnd) {
  using State = Approval::State;
  store->run(asking("short", "1", 1ms));
  std::this_thread::sleep_for(5ms);
  store->run(asking("a", "2"));
  store->run(asking("b", "3"));
  EXPECT_EQ(store->run(asking("c", "4")).status, Status::too_many_pending);
  EXPECT_TRUE(store->run(Decide{"short", State::approved}).approvals.empty());
  store->run(Decide{"a", State::denied});
  EXPECT_EQ(store->run(Decide{"a", State::approved}).status, Status::test_failed);
  EXPECT_EQ(store->run(asking("d", "2")).approvals.at(0).state, State::denied);
  EXPECT_EQ(store->run(Decide{"a", State::expired}).status, Status::done);
  EXPECT_EQ(store->run(asking("e", "2")).approvals.at(0).id, "e");
}

TEST_P(Stores, KeepPauses) {
  store->run(Pause{"all", "first"});
  store->run(Pause{"caller a", "second"});
  store->run(Pause{"all"});
  const auto pauses = open()->run(PollRequest()).pauses;
  ASSERT_EQ(pauses.size(), 1);
  EXPECT_EQ(pauses[0].key + pauses[0].about, "caller asecond");
}

INSTANTIATE_TEST_SUITE_P(Both, Stores, ::testing::Values("sqlite", "redis"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace callgate::store
