#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "callgate/document/fields.h"
#include "callgate/policy/policy.h"

/// The parts of the loader, which alone knows the language's spellings. After a mistake each goes on with
/// what it has, so that all mistakes are reported; nothing is then decided with the result.
namespace callgate::policy {

using document::Fields;
using document::Node;
using document::Report;
using Keys = std::vector<std::string_view>;

/// The budgets of all a policy's files, each as a limit that counts calls.
using Budgets = std::map<std::string, Limit, std::less<>>;

/// One file while it is read.
struct Loader {
  File& file;
  Report& report;
  Budgets& budgets;
  /// What tells its counters from those of other files.
  std::string counter_space;

  struct Shared {
    const Counter* counter;
    std::string increment;
    document::Place place;
  };
  std::unordered_map<std::string, Shared> counters;
  /// By their `state.` paths.
  std::multimap<std::string, const Counter*, std::less<>> named_counters;
  std::unordered_map<std::string, std::shared_ptr<const re2::RE2>> regexes;
  /// This is counted in RE2's instructions.
  std::size_t room_for_regexes = SIZE_MAX;
  FollowLinks follow_links;
};

/// Reads the sections, and also `mode` and `marks_ttl`.
void read_sections(const Fields& fields, Loader& loader);
Redaction read_redaction(const Node& node, Loader& loader);
std::vector<std::string> read_marks(const Node& node, Loader& loader);
/// Reads `results`, which may add to `marks`.
provenance::Trust read_results(const Fields& fields, std::vector<std::string>& marks, Loader& loader);
/// Null, or one that is not ok(), after a mistake.
std::shared_ptr<const re2::RE2> compile_regex(const Node& node, bool ignore_case, Loader& loader);

std::optional<Path> read_path(const Node& node, Report& report);
/// A list of conditions, or one.
std::vector<Condition> read_conditions(const Node& node, Loader& loader);
/// Like read_conditions(), but also takes a map of paths to regular expressions.
std::vector<Condition> read_guard(const Node& node, Loader& loader);

/// Reads `rate_limit`, `state`, `scope` and `count_errors` into a rule that has its conditions.
void read_rule_limits(const Fields& fields, const std::string& tool, Rule& rule, Loader& loader);
/// One item of `limits`, whose keys are kLimitKeys.
void read_limit_block(const Fields& fields, const std::string& tool, Rule& rule, Loader& loader);
inline const Keys kLimitKeys{"counter",        "window",       "max",  "scope",   "increment",
                             "increment_from", "count_errors", "name", "on_deny", "reason"};
/// `shared_as` is the name by which servers share the file's budgets, or empty if they are one server's.
void read_budgets(const Node& node, const std::string& shared_as, Loader& loader);
/// One item of `charge`, whose keys are kChargeKeys.
void read_charge(const Fields& fields, Rule& rule, Loader& loader);
inline const Keys kChargeKeys{"budget", "increment", "increment_from", "count_errors",
                              "name",   "on_deny",   "reason"};

/// Points each `state.` condition at its counter, once all are known.
void link_counters(Loader& loader);

ToolEntry read_tool(const document::Entry& written, const std::string& name, Loader& loader);
/// Whether it has `{a,b}` or `(a|b)`. No pattern here reads those, so a ban would ban nothing.
bool has_alternatives(const std::string& pattern);
/// Reports a tool's name or pattern that seems to be meant as something else.
void check_tool_name(const std::string& name, document::Place place, Report& report);

}  // namespace callgate::policy
