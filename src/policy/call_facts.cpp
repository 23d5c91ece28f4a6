#include "call_facts.h"

#include <algorithm>

namespace callgate::policy {

json::Value CallFacts::root(Path::Root root) {
  if (root == Path::Root::args) return call_.args;
  if (root == Path::Root::caller_claims) return call_.caller.claims;
  made_ = {};
  if (root == Path::Root::caller_name) made_.add_string(call_.caller.name);
  if (root == Path::Root::tool_name) made_.add_string(call_.tool);
  if (root == Path::Root::hour) made_.add_integer(file_->zone.hour(call_.time));
  if (root == Path::Root::weekday)
    made_.add_string(kWeekdays.at(static_cast<std::size_t>(file_->zone.weekday(call_.time))));
  if (root == Path::Root::caller_roles || root == Path::Root::caller_marks) {
    marks_read = marks_read || root == Path::Root::caller_marks;
    const auto words = root == Path::Root::caller_marks ? call_.marks : call_.caller.roles;
    const auto list = made_.open(json::Type::array, words.size());
    for (const std::string& word : words) made_.add_string(word);
    made_.close(list);
  }
  return made_.value();
}

Amount CallFacts::count(const Counter& counter, std::span<const Amount> thresholds) {
  ++counts_read;
  const auto known = std::ranges::find(call_.counts, &counter, &Count::counter);
  const Amount value = known != call_.counts.end() ? known->value : Amount();
  auto test = std::ranges::find(tests, &counter, &CounterTest::counter);
  if (test == tests.end()) test = tests.insert(test, {&counter, rule_, Amount(), Amount::ceiling()});
  // Whatever the operator, its result stays while the count keeps to its side of each threshold.
  for (const Amount threshold : thresholds) {
    if (value <= threshold)
      test->most = std::min(test->most, value < threshold ? threshold - Amount::step() : value);
    if (value >= threshold)
      test->least = std::max(test->least, value > threshold ? threshold + Amount::step() : value);
  }
  return value;
}

FollowLinks CallFacts::links() {
  if (call_.follow_links == nullptr || !*call_.follow_links) return {};
  return [this](std::string_view path) {
    return ++followed_ <= kMostFollowed ? (*call_.follow_links)(path) : std::nullopt;
  };
}

bool CallFacts::ask_provenance(const Condition& condition, json::Value value) {
  if (!value.given()) return false;
  memory_read = true;
  const auto question = static_cast<provenance::Question>(static_cast<int>(condition.op->test) -
                                                          static_cast<int>(Test::from_untrusted));
  const auto fewest_words = static_cast<std::size_t>(condition.value.value().whole_number().value_or(1));
  return call_.memory != nullptr && call_.memory->ask(question, value, fewest_words);
}

}  // namespace callgate::policy
