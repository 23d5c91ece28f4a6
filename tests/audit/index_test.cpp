#include "callgate/audit/index.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "../../src/audit/chain.h"
#include "callgate/json/spans.h"
#include "support/dice.h"
#include "support/scratch_folder.h"

namespace callgate::audit {
namespace {

class Indexed : public ::testing::Test {
 protected:
  struct Decided {
    Time time;
    std::string id;
    std::string tool;
    std::string outcome;
  };

  void decide(Chain& chain, Time time) {
    const Decided& made =
        all.emplace_back(Decided{time, std::to_string(all.size()), dice.pick({"Read", "reread", "wipe"}),
                                 dice.pick({"allowed", "denied", "pending"})});
    chain.append(fmt::format(R"("type":"decision","id":"{}","server":"s","tool":"{}","outcome":"{}")",
                             made.id, made.tool, made.outcome),
                 time);
    chain.append(fmt::format(R"("type":"result","id":"{}")", made.id), time);
  }

  std::vector<std::string> page_through(Index& index, Query query) const {
    std::vector<std::string> ids;
    for (bool has_more = true; has_more;) {
      const Activity activity = index.ask(query);
      if (activity.progress < 100) continue;
      for (const Position& position : activity.page) {
        ids.push_back(json::unquote(json::find_span(read_decision(folder, position), {"id"})));
        query.before = Position::parse(position.to_string());
      }
      has_more = activity.has_more;
    }
    return ids;
  }

  testing::ScratchFolder scratch;
  std::string folder = scratch.path;
  testing::Dice dice{3};
  std::vector<Decided> all;
  Time start = std::chrono::floor<std::chrono::days>(wall_clock()) - std::chrono::hours(1);
};

TEST_F(Indexed, AgreesWithASearchOfAllAsTwoChainsGrowOverMidnight) {
  std::array chains{Chain(folder, "", 4 * kKiB, {}), Chain(folder, "", 4 * kKiB, {})};
  Index index(folder);
  Time now = start;
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 30; ++i) decide(chains.at(dice.below(2)), now += Duration(1 + dice.below(60'000)));
    const Query query{.since = start + Duration(dice.below(100'000)),
                      .until = now,
                      .tool = dice.pick({"", "*READ*"}),
                      .outcome = dice.pick({"", "denied"}),
                      .limit = 7};
    std::vector<std::string> wanted;
    for (const Decided& each : all) {
      if (each.time >= query.since && each.time < query.until &&
          (query.tool.empty() || each.tool != "wipe") &&
          (query.outcome.empty() || each.outcome == query.outcome))
        wanted.insert(wanted.begin(), each.id);
    }
    EXPECT_EQ(page_through(index, query), wanted);
    const Outcomes totals = index.ask(query).totals;
    EXPECT_EQ(totals[0] + totals[1] + totals[2], wanted.size());
  }
}

TEST_F(Indexed, FindsAResultInTheNextFileAndForgetsRemovedFiles) {
  Chain chain(folder, "", 1, {});
  while (all.empty() || all.back().outcome != "allowed") decide(chain, start);
  EXPECT_EQ(json::unquote(json::find_span(Case::find(folder, all.back().id, {}, {}).result, {"id"})),
            all.back().id);
  Index index(folder);
  const Query query{.since = start, .until = start + Duration(1), .limit = 1};
  EXPECT_EQ(page_through(index, query).size(), all.size());
  for (const Part& part : list_parts(folder)) std::filesystem::remove(folder + "/" + part.name());
  EXPECT_TRUE(index.ask(query).page.empty());
}

}  // namespace
}  // namespace callgate::audit
