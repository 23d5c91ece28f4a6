#include <re2/re2.h>

#include <algorithm>

#include "callgate/base/unicode.h"
#include "callgate/document/literal.h"
#include "callgate/policy/load.h"
#include "loader.h"

namespace callgate::policy {
namespace {

using json::Type;
using json::Value;

const Operator* read_operator(const Node& node, Report& report) {
  static const Keys kNames = [] {
    Keys names;
    for (const Operator& op : operators()) names.push_back(op.name);
    return names;
  }();

  const auto index = read_keyword(node, "`op`", kNames, report);
  return index ? &operators()[*index] : nullptr;
}

/// The globs of `path_in`, or the names of `host_in`.
void read_places(const Node& node, Condition& condition, Loader& loader) {
  Report& report = loader.report;
  const bool of_files = condition.op->test == Test::path;
  const auto items = read_one_or_more(node, "`value`", report);
  const auto list = condition.value.open(Type::array, items.size());
  for (const Node* item : items) {
    const auto written = read_text(*item, "an item of `value`", report);
    condition.value.add_string(written.value_or(""));
    if (!written) continue;
    if (of_files && condition.globs.add_set(*written)) continue;
    if (const auto remedy =
            of_files ? condition.globs.add(*written, loader.follow_links) : condition.hosts.add(*written);
        !remedy.empty()) {
      report.mistake(item->place, "{} is not a {}; {}", text::quote(*written), of_files ? "glob" : "host",
                     remedy);
    } else if (of_files && has_alternatives(*written)) {
      report.mistake(item->place, "in {} only * and ** are wildcards; list each alternative",
                     text::quote(*written));
    } else if (of_files && written->find_first_of("?[{") != std::string::npos) {
      report.warning(item->place, "in {} only * and ** are wildcards; list each alternative",
                     text::quote(*written));
    }
  }
  condition.value.close(list);
}

void read_functions(const Node* node, Condition& condition, Report& report) {
  const bool is_given = node != nullptr && !text::iequals(node->text, "true");
  for (const Node* item :
       is_given ? read_one_or_more(*node, "`value`", report) : std::vector<const Node*>()) {
    const std::string& name = condition.functions.emplace_back(
        text::lower(read_text(*item, "a function's name", report).value_or("")));
    if (name == "false" || !RE2::FullMatch(name, R"((?:\w+\.)?\w+)"))
      report.mistake(
          item->place, "`{}` takes the names of further functions, not {}; for the opposite test use `{}`",
          condition.op->name, describe(*item), condition.op->negated ? "sql_read_only" : "not_sql_read_only");
  }
  const auto list = condition.value.open(Type::array, condition.functions.size());
  for (const std::string& name : condition.functions) condition.value.add_string(name);
  condition.value.close(list);
}

bool has_oversized(Value value) {
  const json::Node* first = &value.node();
  return std::any_of(first, first->next(), [](const json::Node& node) { return node.is_oversized(); });
}

/// What the operator needs that `value` is not; else empty.
std::string_view unmet_need(const Operator& op, Value value) {
  if (op.orders() && !value.is(Type::number)) return "a number, without quotes";
  if (op.test == Test::among && !value.is(Type::array)) return "a list, as in [a, b]";
  if (op.test == Test::exists && !value.is(Type::boolean)) return "true or false, without quotes";
  const bool is_count =
      value.is(Type::number) && value.node().form == json::Form::integer && value.node().integer >= 0;
  if (op.test == Test::from_untrusted && !is_count && !value.is_true())
    return "the fewest words that count as a copy";
  if (op.test == Test::max_length && !is_count) return "a whole number, without quotes";
  if (!value.given()) return "a value; to test for null, use `exists`";
  return has_oversized(value) ? "numbers within 64 bits; quote an identifier that only looks like one" : "";
}

void read_weekdays(const Node& node, Condition& condition, Report& report) {
  static const Keys kDays{"mon",    "tue",     "wed",       "thu",      "fri",    "sat",      "sun",
                          "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
  const auto items = read_one_or_more(node, "`value`", report);
  json::Owned days;
  const bool is_list = condition.op->test == Test::among;
  if (is_list) days.open(Type::array, items.size());
  for (const Node* item : items)
    days.add_string(
        kWeekdays.at(read_keyword(*item, "a weekday", kDays, report).value_or(0) % kWeekdays.size()));
  if (is_list) days.close(0);
  if (!is_list && items.size() != 1)
    report.mistake(node.place, "this operator takes one weekday; use `in` or `not_in` for a list");
  condition.value = std::move(days);
}

/// For `time.hour` and counters, which are always numbers.
void read_thresholds(const Node& node, Condition& condition, Report& report) {
  const Path& path = condition.paths.front();
  const Value value = condition.value.value();
  std::vector<Value> numbers;
  for (const Value each : value.elements()) numbers.push_back(each);
  if (condition.op->test != Test::among) numbers = {value};
  for (const Value number : numbers) {
    const auto amount = number.is(Type::number) ? Amount::parse_exact(json::canonical(number)) : std::nullopt;
    const bool is_hour = path.root == Path::Root::hour;
    if (!amount || (is_hour && *amount > Amount::whole(condition.op->test == Test::lt ? 24 : 23))) {
      report.mistake(
          node.place, "{} cannot be compared with {}; give {}", path.text,
          text::excerpt(json::canonical(number), 100),
          is_hour ? "an hour from 0 to 23" : "a number from 0 to 10^20, with at most six decimals");
    }
    condition.thresholds.push_back(amount.value_or(Amount()));
  }
}

/// The type of a counter or a time is known, so a condition that could never be decided is a mistake.
void check_against_root(const Node& node, Condition& condition, Report& report) {
  const Operator& op = *condition.op;
  const bool equates = op.test == Test::equal || op.test == Test::among;
  for (const Path& path : condition.paths) {
    if (path.root == Path::Root::caller_marks && path.steps.empty() && op.test == Test::among)
      report.mistake(condition.place, "caller.marks is a list; use `contains`, or write \"caller.marks[*]\"");
    if (path.root < Path::Root::hour) continue;
    if (condition.paths.size() > 1) {
      report.mistake(condition.place, "{} cannot share a list of paths; give it a condition of its own",
                     path.text);
    } else if (!equates && (!op.orders() || path.root == Path::Root::weekday)) {
      report.mistake(condition.place, "`{}` does not suit {}; use eq, neq, in or not_in{}", op.name,
                     path.text,
                     path.root == Path::Root::weekday ? "" : ", or compare it with lt, lte, gt or gte");
    } else if (path.root == Path::Root::weekday) {
      read_weekdays(node, condition, report);
    } else {
      read_thresholds(node, condition, report);
    }
  }
}

void read_value(const Node& node, Condition& condition, Loader& loader) {
  const Test test = condition.op->test;
  const std::size_t before = loader.report.mistakes();
  if (test == Test::regex) {
    condition.regex = compile_regex(node, condition.ignore_case, loader);
    condition.value.add_string(node.text);
  } else if (test == Test::path || test == Test::host) {
    read_places(node, condition, loader);
  } else {
    condition.value = read_literal(node, loader.report);
    const auto need = unmet_need(*condition.op, condition.value.value());
    if (!need.empty() && loader.report.mistakes() == before) {
      loader.report.mistake(node.place, "`{}` cannot take {}; it needs {}", condition.op->name,
                            describe(node), need);
    }
  }
  if (node.is(Node::Kind::null) && loader.report.mistakes() == before) {
    loader.report.mistake(node.place, "`value` is empty; give it a list");
  }
  if (loader.report.mistakes() == before) check_against_root(node, condition, loader.report);
  if (test == Test::among) condition.members = ValueSet(condition.value.value(), condition.ignore_case);
}

std::optional<Condition> read_condition(const Node& node, Loader& loader) {
  static const Keys kKeys{"path", "op", "value", "ignore_case"};
  Report& report = loader.report;
  const std::size_t before = report.mistakes();
  const Fields fields(node, "a condition", kKeys, report);
  Condition condition{.place = node.place};
  if (const Node* path = fields.require("path")) {
    condition.place = path->place;
    condition.is_list = path->is(Node::Kind::list);
    const auto written = read_one_or_more(*path, "`path`", report);
    if (written.empty() && !path->is(Node::Kind::map))
      report.mistake(path->place, "`path` is empty; give one such as args.name");
    for (const Node* each : written) {
      if (auto parsed = read_path(*each, report)) condition.paths.push_back(std::move(*parsed));
    }
  }
  if (const Node* op = fields.require("op")) condition.op = read_operator(*op, report);
  condition.ignore_case = fields.flag("ignore_case");
  if (condition.op == nullptr) return std::nullopt;
  const Node* given = fields.find("value");
  const bool needs_none = condition.op->test == Test::secret || condition.op->asks_provenance();
  for (Path& path : condition.paths) {
    // These look at any depth already, and at the keys that values stand under.
    if (!needs_none || !path.ends_in_leaves()) continue;
    path.steps.pop_back();
    path.text.resize(path.text.rfind('.'));
  }
  if (condition.op->test == Test::sql) {
    read_functions(given, condition, report);
    check_against_root(node, condition, report);
  } else if (condition.op->asks_provenance() && std::ranges::any_of(condition.paths, [](const Path& path) {
               return path.root != Path::Root::args;
             })) {
    report.mistake(condition.place, "`{}` is about arguments; give a path such as args.to",
                   condition.op->name);
  } else if (condition.op->test == Test::from_untrusted && given != nullptr &&
             !text::iequals(given->text, "true")) {
    read_value(*given, condition, loader);
  } else if (needs_none && given != nullptr && !text::iequals(given->text, "true")) {
    report.mistake(given->place, "`{}` takes no value; remove it", condition.op->name);
  } else if (needs_none || (condition.op->test == Test::exists && given == nullptr)) {
    read_value({.kind = Node::Kind::scalar, .text = "true"}, condition, loader);
  } else if (const Node* value = fields.require("value")) {
    read_value(*value, condition, loader);
  }
  return report.mistakes() == before ? std::optional(std::move(condition)) : std::nullopt;
}

}  // namespace

std::shared_ptr<const re2::RE2> compile_regex(const Node& node, bool ignore_case, Loader& loader) {
  const auto pattern = read_text(node, "a regular expression", loader.report);
  if (!pattern) return nullptr;
  auto& regex = loader.regexes[(ignore_case ? "i" : "s") + *pattern];
  if (!regex && loader.room_for_regexes == 0) {
    loader.report.mistake(
        node.place,
        "the file's regular expressions take too much memory together; limit lengths with `max_length`, "
        "not with counts such as {100}");
    return nullptr;
  }
  if (!regex) {
    RE2::Options options(RE2::Quiet);
    options.set_case_sensitive(!ignore_case);
    regex = std::make_shared<RE2>(*pattern, options);
    // One that is too large for RE2 has no size, but took as long.
    const bool is_too_large = regex->error_code() == RE2::ErrorPatternTooLarge;
    const auto size =
        is_too_large ? kLargestDraftRegexes / 8 : static_cast<std::size_t>(std::max(regex->ProgramSize(), 0));
    loader.room_for_regexes -= std::min(size, loader.room_for_regexes);
  }
  if (!regex->ok()) {
    loader.report.mistake(node.place, "{} is not an RE2 pattern ({}); {}", text::quote(*pattern),
                          text::excerpt(regex->error(), 200),
                          regex->error_code() == RE2::ErrorPatternTooLarge
                              ? "limit a length with `max_length` instead"
                              : "check its brackets, and use no look-around or back-references");
  } else if (text::contains(*pattern, "\b")) {
    loader.report.mistake(node.place,
                          R"(in double quotes \b is a backspace, not a word boundary; write \\b)");
  }
  return regex;
}

std::optional<Path> read_path(const Node& node, Report& report) {
  const auto written = read_text(node, "a path", report);
  if (!written) return std::nullopt;
  std::string mistake;
  auto path = Path::parse(*written, mistake);
  if (!path) report.mistake(node.place, mistake);
  return path;
}

std::vector<Condition> read_conditions(const Node& node, Loader& loader) {
  std::vector<Condition> conditions;
  const auto add = [&](const Node& item) {
    if (auto condition = read_condition(item, loader)) conditions.push_back(std::move(*condition));
  };
  if (node.is(Node::Kind::map)) {
    add(node);
  } else {
    for (const auto& item : read_list(node, "`conditions`", loader.report)) add(*item);
  }
  return conditions;
}

std::vector<Condition> read_guard(const Node& node, Loader& loader) {
  if (node.items.empty() && node.entries.empty()) {
    loader.report.mistake(node.place,
                          "`when` needs a list of conditions or a map of paths to "
                          "patterns, not {}; fill it in, or remove it",
                          node.is(Node::Kind::scalar) ? describe(node) : "nothing");
    return {};
  }
  const auto names_a_path = [](const document::Entry& entry) { return text::iequals(entry.key, "path"); };
  if (node.entries.empty() || std::ranges::any_of(node.entries, names_a_path)) {
    return read_conditions(node, loader);
  }
  std::vector<Condition> conditions;
  for (const document::Entry& entry : node.entries) {
    Condition condition{.place = entry.place, .op = find_operator("regex")};
    const std::size_t before = loader.report.mistakes();
    if (auto path =
            read_path({.kind = Node::Kind::scalar, .place = entry.place, .text = entry.key}, loader.report)) {
      condition.paths.push_back(std::move(*path));
    }
    read_value(*entry.value, condition, loader);
    if (loader.report.mistakes() == before) conditions.push_back(std::move(condition));
  }
  return conditions;
}

}  // namespace callgate::policy
