#pragma once

#include <array>
#include <optional>
#include <string>

#include "callgate/base/amount.h"
#include "callgate/base/calendar.h"
#include "callgate/policy/path.h"

namespace callgate::policy {

enum class Scope : std::uint8_t { global, grant, session };
inline constexpr std::array<std::string_view, 3> kScopes{"global", "grant", "session"};

inline constexpr std::array<std::string_view, 6> kUnits{"second", "minute", "hour", "day", "week", "month"};
inline constexpr std::array<Duration, 6> kUnitLengths{std::chrono::seconds(1),
                                                      std::chrono::minutes(1),
                                                      std::chrono::hours(1),
                                                      std::chrono::days(1),
                                                      kWeek,
                                                      kMonth};

struct Window {
  Duration length = kUnitLengths.front();
  /// A window that does not follow the calendar opens with the first call counted in it.
  bool calendar = true;

  /// "day", or "90s".
  [[nodiscard]] std::string name() const;
};

/// All but `zone` make up its identity, which no reload changes.
struct Counter {
  /// No hash looks like this, so a stored key shows whether it is a budget's.
  static constexpr const char* kBudgetGuard = "budget";

  std::string file;  ///< empty unless it is an included one
  std::string tool;
  std::string name;
  std::string guard;  ///< a hash, for a counter without a name
  Window window;
  Scope scope = Scope::global;
  TimeZone zone;
  /// The identifying fields, written as the elements of a JSON array.
  std::string identity;
  /// Any tool may charge it, and its `tool` is `*`.
  bool is_budget = false;
  /// For a budget, the file that has it, from the main one's folder. It is empty for the main one.
  std::optional<std::string> budget_in;
  /// It is one count for all the servers that have its file.
  bool spans_servers = false;
};

/// What conditions call a named counter.
std::string state_path(const std::string& tool, const std::string& counter);

struct Limit {
  const Counter* counter = nullptr;
  Amount bound = Amount::ceiling();
  /// The count must stay below the bound, not merely within it.
  bool strict = false;
  Amount increment = Amount::whole(1);
  std::optional<Path> increment_from;
  bool count_errors = false;

  /// A limit without a bound only counts, for conditions to read.
  [[nodiscard]] bool is_bounded() const { return bound != Amount::ceiling(); }
  [[nodiscard]] std::string increment_text() const {
    return increment_from ? increment_from->text : increment.to_string();
  }
  [[nodiscard]] Amount most() const { return strict ? bound - Amount::step() : bound; }
  /// "10 calls in 60 s", "500 of args.amount a day".
  [[nodiscard]] std::string describe() const;
  /// "limits it to 10 calls a day, for each caller".
  [[nodiscard]] std::string describe_with_scope() const;
};

}  // namespace callgate::policy
