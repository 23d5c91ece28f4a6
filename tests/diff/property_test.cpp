#include <gtest/gtest.h>

#include "callgate/diff/diff.h"
#include "policy/generator.h"
#include "support/policy_run.h"

namespace callgate::diff {
namespace {

using testing::Generator;
using testing::PolicyRun;
using Json = Generator::Json;

/// Adds what the naive evaluator does not know, and makes small changes.
class Reviser : public Generator {
 public:
  using Generator::Generator;

  Json rich_policy() {
    Json made = policy();
    made["budgets"]["spend"] = budget();
    for (Json& entry : made["tools"]) {
      if (dice.one_in(3)) entry["rules"].insert(entry["rules"].begin(), rule());
      if (dice.one_in(6)) entry["roles"] = roles();
    }
    return made;
  }

  Json revised(Json made) {
    const char* name = dice.pick({"get_a", "get_*", "p*", "put", "pay", "*", "*_b"});
    switch (dice.below(12)) {
      case 0: made["tools"].erase(name); break;
      case 1: made["tools"][name] = rich_policy()["tools"].value(name, Json{{"rules", Json::array()}}); break;
      case 2: made["default"] = dice.pick({"allow", "deny"}); break;
      case 3:
        made["hide"] = dice.one_in(2) ? Json::array() : Json::array({dice.pick({"put", "get_*"})});
        break;
      case 4: made["budgets"]["spend"] = budget(); break;
      default:
        if (made["tools"].contains(name)) revise_entry(made["tools"][name]);
    }
    return made;
  }

  void choose_caller(insight::DryCall& call) {
    call.call_as(dice.pick({"ann", "bob"}));
    call.caller.roles = dice.one_in(4) ? std::vector<std::string>() : roles().get<std::vector<std::string>>();
    if (dice.one_in(10)) call.time += std::chrono::hours(dice.below(40));
  }

 private:
  Json roles() {
    return dice.one_in(3) ? Json::array({"lead", "ops"}) : Json::array({dice.pick({"lead", "ops"})});
  }

  Json budget() {
    return {{"window", dice.pick({"hour", "day", "week", "month"})},
            {"max", 2 + dice.below(4)},
            {"scope", dice.pick({"global", "grant"})}};
  }

  Json other_conditions() {
    Json list = conditions();
    switch (dice.below(6)) {
      case 0: list[0]["path"] = dice.pick({"args.**", "args.**.b", "args.a.**"}); break;
      case 1: list[0]["path"] = Json::array({"args.a", "args.b[*]"}); break;
      case 2: list[0] = {{"path", "caller.name"}, {"op", dice.pick({"eq", "neq"})}, {"value", "ann"}}; break;
      case 3: list[0] = {{"path", "tool.name"}, {"op", dice.pick({"regex", "neq"})}, {"value", "put"}}; break;
      case 4:
        list[0] = {{"path", "time.hour"}, {"op", dice.pick({"lt", "gte"})}, {"value", dice.below(24)}};
        break;
      default: break;
    }
    return list;
  }

  Json rule() {
    Json made = Json::object();
    if (!dice.one_in(3)) made["when"] = other_conditions();
    switch (dice.below(6)) {
      case 0: made["action"] = "require_approval"; break;
      case 1:
        made["charge"] = Json::array({Json{{"budget", "spend"}, {"increment", 1 + dice.below(2)}}});
        break;
      case 2: made["rate_limit"] = std::to_string(1 + dice.below(3)) + dice.pick({"/hour", "/day"}); break;
      case 3: made["rate_limit"] = {{"max", 1 + dice.below(3)}, {"window", dice.pick({"12h", "24h"})}}; break;
      default: made["conditions"] = other_conditions();
    }
    return made;
  }

  void revise_entry(Json& entry) {
    Json& rules = entry["rules"];
    const std::size_t place = dice.below(rules.size() + 1);
    if (dice.one_in(6)) {
      if (entry.erase("roles") == 0 || dice.one_in(2)) entry["roles"] = roles();
    } else if (place == rules.size()) {
      rules.insert(rules.begin(), rule());
    } else if (const char* key = dice.pick({"when", "conditions"}); rules[place].contains(key)) {
      Json& condition = rules[place][key][0];
      if (condition["value"].is_number()) {
        condition["value"] = dice.below(3);
      } else {
        condition = conditions()[0];
      }
    } else {
      rules.erase(place);
    }
  }
};

/// From the strictest: 0 is refused, 1 has needed a person, and 2 has not.
int ease_of(PolicyRun& run, const std::string& tool, const std::string& args) {
  run.call.approved = false;
  const auto refusal = run.refusal(tool, args);
  if (!refusal) return 2;
  run.call.approved = true;
  return run.refusal(tool, args) ? 0 : 1;
}

int ease_of(PolicyRun& run, const Call& call) {
  run.call.call_as(call.caller.empty() ? "anonymous" : call.caller);
  run.call.caller.roles = call.roles;
  run.call.session = call.session;
  run.call.time = call.at.value_or(testing::at("2026-01-05 12:00"));
  int ease = 2;
  for (std::uint64_t i = 0; i < call.times; ++i) ease = std::min(ease, ease_of(run, call.name, call.args));
  return ease;
}

int ease_of(const Json& policy, const Example& example) {
  PolicyRun run(policy.dump());
  for (const Call& call : example.earlier) EXPECT_GT(ease_of(run, call), 0);
  return ease_of(run, example.call);
}

struct Revision {
  explicit Revision(unsigned seed) : make(seed, seed % 2 == 0) {}

  [[nodiscard]] bool loads() const {
    return testing::load_text(before.dump()).policy && testing::load_text(after.dump()).policy;
  }
  [[nodiscard]] Diff diff() const {
    return Diff::of(PolicyRun(before.dump()).policy(), PolicyRun(after.dump()).policy());
  }

  Reviser make;
  Json before = make.rich_policy();
  Json after = make.revised(make.revised(before));
};

unsigned revisions() {
  const char* more = std::getenv("CALLGATE_REVISIONS");
  return more != nullptr ? static_cast<unsigned>(std::stoul(more)) : 400;
}

/// The old policy sees only what the new one admits, and must admit all of that as easily.
TEST(DiffProperty, NeverMissesAWidening) {
  unsigned safe = 0;
  for (unsigned seed = 0; seed < revisions(); ++seed) {
    Revision revision(seed);
    if (!revision.loads() || revision.before == revision.after || !revision.diff().is_safe()) continue;
    ++safe;
    PolicyRun before(revision.before.dump());
    PolicyRun after(revision.after.dump());
    for (int call = 0; call < 200; ++call) {
      revision.make.choose_caller(after.call);
      before.call = after.call;
      const std::string tool = revision.make.tool();
      const std::string args = revision.make.args().dump();
      const int ease = ease_of(after, tool, args);
      ASSERT_TRUE(ease == 0 || ease_of(before, tool, args) >= ease)
          << "seed " << seed << ", call " << call << ": " << tool << args << "\n"
          << revision.before << "\n"
          << revision.after;
    }
  }
  EXPECT_GT(safe, revisions() / 8);
}

TEST(DiffProperty, TheAdmissionConfirmsEachExample) {
  unsigned confirmed = 0;
  unsigned undecided = 0;
  for (unsigned seed = 0; seed < revisions(); ++seed) {
    const Revision revision(seed);
    if (!revision.loads()) continue;
    const Diff diff = revision.diff();
    undecided += diff.wider.empty() && !diff.unknown.empty() ? 1U : 0U;
    for (const Change& change : diff.wider) {
      const Example example = change.example.value_or(Example());
      if (example.call.kind != "tool" || !example.call.counts.empty()) continue;
      ASSERT_GT(ease_of(revision.after, example), ease_of(revision.before, example))
          << "seed " << seed << ": " << json::dump(example.call.to_json()) << "\n"
          << revision.before << "\n"
          << revision.after;
      ++confirmed;
    }
  }
  EXPECT_GT(confirmed, revisions() / 8);
  EXPECT_LT(undecided, revisions() / 10);
}

TEST(DiffProperty, APolicyMeansTheSameAsItself) {
  for (unsigned seed = 0; seed < revisions(); ++seed) {
    Revision revision(seed);
    revision.after = revision.before;
    if (!revision.loads()) continue;
    const Diff diff = revision.diff();
    ASSERT_TRUE(diff.is_safe() && diff.narrower.empty()) << diff.to_json() << "\n" << revision.before;
  }
}

}  // namespace
}  // namespace callgate::diff
