#include "admission_world.h"

namespace callgate::gate {
namespace {

struct Scenario {
  std::string name;
  /// The entry for the tool `pay`.
  std::string tool;
  /// What a call that goes out must hold by then.
  std::size_t least_held = 0;
  std::string mark;
  bool has_shadow = false;
  bool fail_open = false;
};

std::ostream& operator<<(std::ostream& out, const Scenario& scenario) {
  return out << scenario.name;
}

/// Plays a scenario in every order in which its events can come.
class EveryOrder : public ::testing::TestWithParam<Scenario> {
 protected:
  /// An admission cannot be copied, so each order is played from the start, at a time when the store is
  /// empty.
  void explore(std::vector<std::size_t> choices) {
    time_ += std::chrono::days(2);
    World world(first_, reloaded_, store_, time_, {.fail_open = GetParam().fail_open});
    std::string story;
    for (const std::size_t choice : choices) {
      const World::Move move = world.moves().at(choice);
      story += move.name + "; ";
      move.make();
      ASSERT_TRUE(world.ignores_stray_events()) << story;
      for (const auto& [key, count] : world.held) ASSERT_TRUE(count == 0 || count == 1) << key << story;
    }
    const std::size_t count = world.moves().size();
    if (count == 0) {
      SCOPED_TRACE(story);
      check_end(world);
    }
    choices.emplace_back();
    for (; choices.back() < count && !HasFailure(); ++choices.back()) explore(choices);
  }

  int orders = 0;
  int forwards = 0;

 private:
  static std::size_t count_held(const World& world) {
    return std::count_if(world.held.begin(), world.held.end(),
                         [](const auto& each) { return each.second != 0; });
  }

  void check_end(World& world) {
    const Scenario& scenario = GetParam();
    ++orders;
    EXPECT_EQ(world.endings, 1);
    EXPECT_LE(world.records, 1);
    if (world.forwarded) {
      ++forwards;
      EXPECT_EQ(world.objections, std::vector<std::string>());
      EXPECT_TRUE(world.is_on_record);
      EXPECT_EQ(world.was_approved, text::contains(scenario.tool, "require_approval"));
      EXPECT_TRUE(scenario.mark.empty() || world.marks_left.contains(scenario.mark));
      EXPECT_GE(count_held(world), scenario.least_held);
      // The reservation has all that was taken, and gives it back only once.
      for (int time = 0; time < 2; ++time) world.give_back(std::exchange(*world.forwarded, {}).refund());
    }
    EXPECT_EQ(count_held(world), 0);
  }

  std::string text_ = "default: deny\ntools: {pay: " + GetParam().tool + "}\n" +
                      (GetParam().has_shadow ? "include: [shadow.yaml]\n" : "");
  testing::Files files_{{"shadow.yaml", "mode: shadow\ndefault: allow\ntools: {pay: {rate_limit: 9/day}}"}};
  policy::Loaded first_ = testing::load_text(text_, files_);
  policy::Loaded reloaded_ = testing::load_text(text_ + "methods: {deny: [tools/call]}\n", files_);
  store::MemoryStore store_;
  Time time_ = testing::at("2026-01-05 12:00");
};

TEST_P(EveryOrder, EndsOnceAndSettlesAllThatItTookOnce) {
  explore({});
  EXPECT_GT(forwards, 0);
  EXPECT_GT(orders, forwards);
  RecordProperty("orders", orders);
}

const std::string kEverything =
    "{marks: [paid], rules: [{validate: {required_args: true}}, {rate_limit: 3/day}, {action: "
    "require_approval},"
    " {action: deny, conditions: [{path: caller.marks, op: contains, value: other}]}]}";

INSTANTIATE_TEST_SUITE_P(
    Admission, EveryOrder,
    ::testing::Values(Scenario{"Free", "{}"}, Scenario{"Limit", "{rate_limit: 3/day}", 1},
                      Scenario{"LimitAndMark", "{rate_limit: 3/day, marks: [paid]}", 1, "paid"},
                      Scenario{"LimitBesideShadow", "{rate_limit: 3/day}", 1, "", true},
                      Scenario{"WaivedLimit", "{rate_limit: 3/day, marks: [paid]}", 0, "paid", true, true},
                      Scenario{"Approval", "{action: require_approval}", 1},
                      Scenario{"ApprovalAndMark", "{action: require_approval, marks: [paid]}", 1, "paid"},
                      Scenario{"ApprovalBesideShadow", "{action: require_approval}", 1, "", true},
                      Scenario{"Everything", kEverything, 2, "paid", true}),
    ::testing::PrintToStringParamName());

TEST(Admission, DryRunsEnforceMethodsAndShadowFiles) {
  EXPECT_EQ(testing::PolicyRun("tools: {read: {}}\nmethods: {deny: [tools/*]}").refusal("read").value().rule,
            "methods.deny");
  testing::PolicyRun run(
      "mode: shadow\ntools:\n  read: {action: deny, marks: [seen]}\n"
      "  send: {rules: [{action: deny, conditions: [{path: caller.marks, op: contains, value: seen}]}]}");
  EXPECT_EQ(run.code("read"), "denied");
  EXPECT_EQ(run.code("send"), "allowed");
}

}  // namespace
}  // namespace callgate::gate
