#pragma once

#include <nlohmann/json.hpp>

#include "support/dice.h"

namespace callgate::testing {

/// Makes small policies, and calls that are likely to meet their rules.
class Generator {
 public:
  using Json = nlohmann::json;

  Generator(unsigned seed, bool with_counters) : dice(seed), with_counters_(with_counters) {}

  Dice dice;

  std::string tool() {
    return dice.pick({"get_a", "get_a", "get_b", "get_A", "put", "put", "pay", "pay", "Put", "other"});
  }

  Json args(int depth = 0) {
    Json object = Json::object();
    for (const char* key : {"a", "b"}) {
      if (!dice.one_in(5)) object[key] = value(depth);
    }
    if (dice.one_in(15)) object[dice.pick({"A", "B"})] = 1;
    return object;
  }

  Json policy() {
    Json made{{"default", dice.pick({"allow", "deny"})}, {"hide", Json::array()}, {"tools", Json::object()}};
    if (dice.one_in(4)) made["hide"].push_back(dice.pick({"put", "*_b", "OTHER"}));
    for (const char* name : {"get_a", "get_*", "p*", "put", "*"}) {
      if (!dice.one_in(3)) made["tools"][name] = entry();
    }
    if (with_counters_)
      made["tools"]["pay"] = Json::parse(
          R"({"rules":[],"limits":[{"counter":"sum","window":"day","max":4.5,"increment_from":"args.a"}]})");
    return made;
  }

  Json conditions() {
    Json list = Json::array();
    for (std::size_t count = dice.one_in(4) ? 2 : 1; count > 0; --count) list.push_back(condition());
    return list;
  }

 private:
  Json number() { return dice.pick<Json>({-1, 0, 1, 1.5, 2}); }
  Json word() { return dice.pick({"x", "y", "xy", "1"}); }

  Json value(int depth) {
    switch (dice.below(depth < 2 ? 9 : 6)) {
      case 0: return dice.pick<Json>({true, false, nullptr});
      case 1:
      case 2: return word();
      case 6: return args(depth + 1);
      case 7: return dice.one_in(3) ? Json::array() : Json::array({value(depth + 1), value(depth + 1)});
      default: return number();
    }
  }

  Json condition() {
    if (with_counters_ && dice.one_in(8)) {
      return {{"path", "state.pay.sum"},
              {"op", dice.pick({"eq", "neq", "lt", "lte", "gt", "gte"})},
              {"value", dice.below(4)}};
    }
    const std::string op = dice.pick({"eq", "neq", "in", "not_in", "lt", "lte", "gt", "gte", "regex",
                                      "not_regex", "contains", "not_contains", "exists", "max_length"});
    const bool of_words =
        op.ends_with("regex") || (!op.starts_with("lt") && !op.starts_with("gt") && dice.one_in(2));
    const auto scalar = [&] { return of_words ? word() : number(); };
    Json wanted = op.ends_with("in") ? Json::array({scalar(), scalar()}) : scalar();
    if (op == "exists") wanted = dice.one_in(2);
    if (op == "max_length") wanted = dice.below(3);
    return {
        {"path", dice.pick({"args.a", "args.a", "args.b", "args.b", "args.a.b", "args.b[*]", "args.a[*].b"})},
        {"op", op},
        {"value", wanted}};
  }

  Json entry() {
    Json made{{"rules", Json::array()}};
    for (std::size_t count = dice.below(3); count > 0; --count) {
      Json rule{{"action", dice.pick({"allow", "evaluate", "evaluate", "deny"})}};
      if (!dice.one_in(3)) rule["when"] = conditions();
      if (dice.one_in(3)) rule["conditions"] = conditions();
      if (with_counters_ && rule["action"] != "deny" && dice.one_in(2))
        rule["rate_limit"] = std::to_string(dice.below(5)) + "/day";
      made["rules"].push_back(rule);
    }
    if (dice.one_in(10)) made["rules"].push_back(Json{{"action", "deny"}});
    if (dice.one_in(5))
      made[dice.pick({"require", "deny_if"})] = Json::array({Json{{"conditions", conditions()}}});
    return made;
  }

  bool with_counters_;
};

}  // namespace callgate::testing
