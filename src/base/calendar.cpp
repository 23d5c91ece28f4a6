#include "callgate/base/calendar.h"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <array>

#include "callgate/base/text.h"

namespace callgate {
namespace {

absl::Time to_absl(Time time) {
  return absl::FromUnixMillis(time.time_since_epoch().count());
}

Time from_absl(absl::Time time) {
  return Time(Duration(absl::ToUnixMillis(time)));
}

}  // namespace

std::string format_instant(Time time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  const absl::CivilSecond utc = absl::CivilSecond() + second.time_since_epoch().count();
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", utc.year(), utc.month(), utc.day(),
                     utc.hour(), utc.minute(), utc.second(), (time - second).count());
}

struct TimeZone::Rules {
  absl::TimeZone zone;
};

TimeZone::TimeZone() : rules_(std::make_shared<Rules>(Rules{absl::UTCTimeZone()})) {}

std::optional<TimeZone> TimeZone::find(const std::string& name) {
  TimeZone found;
  if (text::iequals(name, "UTC")) return found;
  // Abseil would also open any file, and the machine's own zone would differ between the users of one store.
  const bool is_name = !name.empty() && text::is_upper(name.front()) && !text::contains(name, ".");
  Rules rules;
  if (!is_name || !absl::LoadTimeZone(name, &rules.zone)) return std::nullopt;
  found.rules_ = std::make_shared<Rules>(rules);
  return found;
}

std::string TimeZone::name() const {
  return rules_->zone.name();
}

int TimeZone::hour(Time time) const {
  return absl::ToCivilHour(to_absl(time), rules_->zone).hour();
}

int TimeZone::weekday(Time time) const {
  return static_cast<int>(absl::GetWeekday(absl::ToCivilDay(to_absl(time), rules_->zone)));
}

Period TimeZone::period(Time time, Duration unit) const {
  struct Known {
    std::shared_ptr<const Rules> rules;
    Duration unit{};
    Period period;
  };
  // Every counted call asks for the present period and the next, and the zone's rules are slow to search.
  thread_local std::array<Known, 8> known;
  thread_local std::size_t oldest = 0;
  for (const Known& each : known) {
    if (each.rules == rules_ && each.unit == unit && each.period.starts <= time && time < each.period.ends)
      return each.period;
  }
  const Period found = find_period(time, unit);
  // Where the offset changes within an hour, the answer depends on the very instant.
  const auto offset_at = [this](Time at) { return rules_->zone.At(to_absl(at)).offset; };
  if (offset_at(found.starts) == offset_at(found.ends))
    known.at(oldest++ % known.size()) = {rules_, unit, found};
  return found;
}

Period TimeZone::find_period(Time time, Duration unit) const {
  const auto local = rules_->zone.At(to_absl(time));
  if (unit < std::chrono::days(1)) {
    const Duration into = (time.time_since_epoch() + std::chrono::seconds(local.offset)) % unit;
    return {time - into, time - into + unit};
  }
  const auto start_of = [this](absl::CivilDay day) { return from_absl(absl::FromCivil(day, rules_->zone)); };
  absl::CivilDay day(local.cs);
  // Where clocks go back over midnight, the day that has begun once goes on.
  if (start_of(day + 1) <= time) ++day;
  absl::CivilDay next = day + 1;
  if (unit == kWeek) {
    next = absl::NextWeekday(day, absl::Weekday::monday);
    day = next - 7;
  } else if (unit == kMonth) {
    next = absl::CivilDay(absl::CivilMonth(day) + 1);
    day = absl::CivilDay(absl::CivilMonth(day));
  }
  return {start_of(day), start_of(next)};
}

std::optional<Time> TimeZone::parse(std::string_view text) const {
  constexpr std::size_t kDateSize = 10;
  std::string written(text::trim(text));
  if (written.size() > kDateSize && text::contains(" t", written.substr(kDateSize, 1)))
    written[kDateSize] = 'T';
  for (const char* form : {"%E4Y-%m-%dT%H:%M:%E*S%Ez", "%E4Y-%m-%dT%H:%M%Ez", "%E4Y-%m-%dT%H:%M:%E*S",
                           "%E4Y-%m-%dT%H:%M", "%E4Y-%m-%d"}) {
    absl::Time time;
    if (absl::ParseTime(form, written, rules_->zone, &time, nullptr) && time >= absl::UnixEpoch() &&
        time != absl::InfiniteFuture())
      return from_absl(time);
  }
  return std::nullopt;
}

std::string TimeZone::format(Time time) const {
  const bool is_utc = rules_->zone == absl::UTCTimeZone();
  return absl::FormatTime(is_utc ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%dT%H:%M:%S%Ez", to_absl(time),
                          rules_->zone);
}

std::optional<Time> parse_moment(std::string_view text) {
  if (const auto time = TimeZone().parse(text)) return time;
  const auto ago = parse_duration(text);
  return ago ? std::optional(wall_clock() - *ago) : std::nullopt;
}

}  // namespace callgate
