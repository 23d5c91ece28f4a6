#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/base/units.h"

namespace callgate {

using Time = std::chrono::time_point<std::chrono::system_clock, Duration>;

inline Time wall_clock() {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

/// RFC 3339 in UTC, to the millisecond. Such texts sort as their times do.
std::string format_instant(Time time);

/// A time as TimeZone::parse() takes it in UTC, or how long ago.
std::optional<Time> parse_moment(std::string_view text);

inline constexpr Duration kWeek = std::chrono::days(7);
/// The length of the longest month stands for a calendar month of any length.
inline constexpr Duration kMonth = std::chrono::days(31);

/// A second, minute, hour, day, week or month on the clocks of one time zone. A week begins on Monday.
struct Period {
  Time starts;
  Time ends;
};

class TimeZone {
 public:
  /// The default zone is UTC.
  TimeZone();
  /// By its name in the system's database, as `Europe/Berlin`.
  static std::optional<TimeZone> find(const std::string& name);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] int hour(Time time) const;
  /// Monday is 0.
  [[nodiscard]] int weekday(Time time) const;
  /// The period that holds `time`. `unit` is its usual length: a day may have 23 or 25 hours.
  [[nodiscard]] Period period(Time time, Duration unit) const;

  /// RFC 3339, or without offset, seconds or time of day for a time in this zone.
  [[nodiscard]] std::optional<Time> parse(std::string_view text) const;
  /// RFC 3339, to the second.
  [[nodiscard]] std::string format(Time time) const;

 private:
  struct Rules;
  [[nodiscard]] Period find_period(Time time, Duration unit) const;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace callgate
