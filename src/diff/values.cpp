#include "values.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/json/writer.h"
#include "regex_forms.h"

namespace callgate::diff {
namespace {

using json::Type;
using policy::Test;

/// A condition's value, or each of them if it is a list of choices.
std::vector<json::Value> constants_of(const policy::Condition& condition) {
  const json::Value value = condition.value.value();
  if (!value.is(Type::array) || condition.op->test == Test::equal || condition.op->test == Test::contains)
    return {value};
  std::vector<json::Value> each;
  for (const json::Value element : value.elements()) each.push_back(element);
  return each;
}

double as_double(json::Value number) {
  return std::strtod(json::canonical(number).c_str(), nullptr);
}

/// Each number, and one from each gap between them. Larger ones come first.
void add_numbers(const std::set<double>& numbers, std::vector<Candidate>& all) {
  const auto add = [&all](double number, bool is_exact) {
    all.push_back({.text = fmt::format("{}", number), .is_exact = is_exact});
  };
  std::ranges::for_each(numbers.rbegin(), numbers.rend(), [&add](double number) { add(number, true); });
  for (auto each = numbers.begin(); each != numbers.end(); ++each) {
    const auto next = std::next(each);
    add(next == numbers.end() || *each + 1 < *next ? *each + 1 : (*each + *next) / 2, false);
  }
  add(numbers.empty() ? 1 : *numbers.begin() - 1, false);
}

/// Each string, and one of each kind that a list of choices may take for another type.
void add_strings(const std::set<std::string>& strings, std::vector<Candidate>& all) {
  for (const std::string& each : strings) all.push_back({.text = json::quote(each)});
  for (std::string other : {"x", "7", "true"}) {
    while (strings.contains(other)) other += other.starts_with("true") ? ' ' : other.back();
    all.push_back({.text = json::quote(other), .is_exact = false});
  }
}

void add_sample_texts(const policy::Condition& condition, std::vector<std::string>& texts) {
  constexpr std::int64_t kLongest = 100'000;
  const Test test = condition.op->test;
  for (const json::Value constant : constants_of(condition)) {
    const std::string words(constant.string());
    if (test == Test::regex) {
      for (const std::string& sample : regex_samples(words))
        texts.insert(texts.end(), {sample, sample + "x", "x" + sample});
    } else if (test == Test::path && text::contains(words, "/")) {
      texts.push_back((words.starts_with('/') ? "" : "/") + instance_of(words));
    } else if (test == Test::host) {
      texts.push_back("https://" + instance_of(words) + "/");
    } else if (test == Test::sql) {
      texts.push_back("SELECT " + words + "()");
    } else if (test == Test::max_length && constant.whole_number() < kLongest) {
      const auto most = static_cast<std::size_t>(constant.whole_number().value_or(0));
      texts.insert(texts.end(), {std::string(most, 'x'), std::string(most + 1, 'x')});
    } else if (!words.empty()) {
      texts.push_back(words);
    }
  }
  if (test == Test::path) texts.insert(texts.end(), {"/x", "/x/.env", "/x/.bashrc"});
  if (test == Test::sql) texts.insert(texts.end(), {"SELECT 1", "DELETE FROM t"});
  if (test == Test::secret) texts.emplace_back("password=not-a-real-1");
  if (test == Test::host || condition.op->asks_provenance())
    texts.emplace_back("https://other.example/page?q=1");
}

std::pair<std::set<double>, std::set<std::string>> simple_constants(Atoms atoms, bool has_leaves) {
  std::set<double> numbers;
  std::set<std::string> strings;
  for (const Atom* atom : atoms) {
    if (!is_simple(*atom->condition)) continue;
    for (const json::Value constant : constants_of(*atom->condition)) {
      if (constant.is(Type::string)) strings.emplace(constant.string());
      // Under `**`, a number's digits may meet a string.
      const json::Owned spelt = json::parse(has_leaves ? constant.string() : "");
      for (const json::Value each : {constant, spelt.value()}) {
        if (each.is(Type::number)) numbers.insert(as_double(each));
      }
    }
  }
  return {numbers, strings};
}

}  // namespace

std::string instance_of(std::string_view pattern) {
  std::string name(pattern);
  RE2::GlobalReplace(&name, R"(\*+)", "x");
  return name;
}

std::string in_capitals(std::string words) {
  for (char& c : words) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return words;
}

bool is_simple(const policy::Condition& condition) {
  // Beyond this, a double cannot stand between two integers.
  constexpr double kLargest = 0x1p51;
  const Test test = condition.op->test;
  const auto is_plain = [](json::Value each) {
    return each.type() < Type::array && (!each.is(Type::number) || std::abs(as_double(each)) < kLargest);
  };
  const bool compares =
      condition.op->orders() || ((test == Test::equal || test == Test::among) && !condition.ignore_case);
  return test == Test::exists || (compares && std::ranges::all_of(constants_of(condition), is_plain));
}

std::vector<Candidate> classes_for(Atoms atoms) {
  using Root = policy::Path::Root;
  const policy::Path& path = *atoms.front()->path;
  std::vector<Candidate> all;
  for (int hour = 0; path.root == Root::hour && hour < 24; ++hour)
    all.push_back({.text = std::to_string(hour)});
  for (const auto day : policy::kWeekdays) {
    if (path.root == Root::weekday) all.push_back({.text = json::quote(day)});
  }
  if (!all.empty()) return all;

  const bool has_leaves = path.ends_in_leaves();
  const auto [numbers, strings] = simple_constants(atoms, has_leaves);
  const bool is_text = path.root == Root::caller_name || path.root == Root::tool_name;
  const bool is_count = path.root == Root::counter;
  if (!is_text && !is_count) all.push_back({Candidate::Kind::absent});
  if (path.ranges()) all.push_back({Candidate::Kind::nothing});
  if (!is_count) add_strings(strings, all);
  if (!is_text) add_numbers(numbers, all);
  if (is_text || is_count) return all;
  all.insert(all.end(), {{.text = "true"},
                         {.text = "false"},
                         {.text = "null"},
                         {.text = "[]", .is_exact = false},
                         {.text = "{}", .is_exact = false},
                         {.text = "1" + std::string(30, '0'), .is_exact = false},
                         {Candidate::Kind::doubtful}});
  for (std::size_t i = 0, count = has_leaves ? all.size() : 0; i < count; ++i) {
    if (all[i].text.starts_with('"'))
      all.push_back({.text = all[i].text, .is_exact = all[i].is_exact, .is_key = true});
  }
  return all;
}

std::vector<Candidate> samples_for(Atoms atoms) {
  std::vector<std::string> texts;
  std::vector<std::string> members;
  std::vector<Candidate> all;
  for (const Atom* atom : atoms) {
    const policy::Condition& condition = *atom->condition;
    if (is_simple(condition)) continue;
    add_sample_texts(condition, texts);
    if (condition.op->test <= Test::gte) {
      for (const json::Value constant : constants_of(condition))
        all.push_back({.text = json::canonical(constant)});
    }
    if (condition.op->test == Test::contains && atom->wants_yes() == atom->is_about_all())
      members.push_back(json::canonical(condition.value.value()));
  }
  const std::string list = "[" + text::join(members, ",") + "]";
  const bool is_list =
      atoms.front()->path->steps.empty() && atoms.front()->path->root != policy::Path::Root::args;
  all.insert(is_list ? all.begin() : all.end(), {.text = list});
  for (const std::string& each : texts) all.push_back({.text = json::quote(each)});
  for (const std::string& each : texts) all.push_back({.text = json::quote(in_capitals(each))});
  std::string together;
  for (const std::string& member : members) together += json::unquote(member);
  all.insert(all.end(), {{.text = json::quote(together)}, {.text = R"("-")"}, {.text = "[0,0,0]"}});
  return all;
}

Probe::Probe(const Candidate& candidate, const policy::Path& path) : candidate_(candidate) {
  if (candidate.text.size() > 20 && text::is_digit(candidate.text.front())) {
    value_.add_number(candidate.text);
  } else {
    value_ = json::parse(candidate.text);
  }
  found_ = {.value = value_.value(),
            .doubt = candidate.kind == Candidate::Kind::doubtful ? "is in doubt" : "",
            .ranged = path.ranges() && candidate.kind == Candidate::Kind::value};
  if (path.ends_in_leaves() && found_.value.given() && found_.value.type() < Type::array)
    found_.reach = candidate.is_key ? policy::Found::Reach::key : policy::Found::Reach::leaf;
}

bool Probe::can_decide(const Atom& atom) const {
  if (!atom.tests_value() || is_simple(*atom.condition) || !found_.value.given()) return true;
  return candidate_.is_exact && !atom.condition->op->asks_provenance();
}

bool Probe::meets(const Atom& atom) const {
  if (!atom.tests_value())
    return (candidate_.kind != Candidate::Kind::nothing && found_.is_absent()) ==
           (atom.kind == Atom::Kind::absent);
  // A path that ends in `**` finds nothing but leaves, and its own doubts.
  const bool is_no_leaf = atom.path->ends_in_leaves() && found_.reach == policy::Found::Reach::named &&
                          found_.doubt.empty() && !found_.is_absent();
  const bool is_found = candidate_.kind != Candidate::Kind::nothing && !is_no_leaf;
  return (is_found && settles(*atom.condition, atom.use, found_)) == (atom.kind == Atom::Kind::settles);
}

}  // namespace callgate::diff
