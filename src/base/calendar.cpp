#include "callgate/base/calendar.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <array>

#include "callgate/base/text.h"

namespace callgate {

std::string format_instant(Time time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  const cctz::civil_second utc = cctz::civil_second() + second.time_since_epoch().count();
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", utc.year(), utc.month(), utc.day(),
                     utc.hour(), utc.minute(), utc.second(), (time - second).count());
}

struct TimeZone::Rules {
  cctz::time_zone zone;
};

TimeZone::TimeZone() : rules_(std::make_shared<Rules>(Rules{cctz::utc_time_zone()})) {}

std::optional<TimeZone> TimeZone::find(const std::string& name) {
  TimeZone found;
  if (text::iequals(name, "UTC")) return found;
  // cctz would also open any file, and the machine's own zone would differ between the users of one store.
  const bool is_name = !name.empty() && text::is_upper(name.front()) && !text::contains(name, ".");
  Rules rules;
  if (!is_name || !cctz::load_time_zone(name, &rules.zone)) return std::nullopt;
  found.rules_ = std::make_shared<Rules>(rules);
  return found;
}

std::string TimeZone::name() const {
  return rules_->zone.name();
}

int TimeZone::hour(Time time) const {
  return cctz::convert(time, rules_->zone).hour();
}

int TimeZone::weekday(Time time) const {
  return static_cast<int>(cctz::get_weekday(cctz::civil_day(cctz::convert(time, rules_->zone))));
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
  const auto offset_at = [this](Time at) { return rules_->zone.lookup(at).offset; };
  if (offset_at(found.starts) == offset_at(found.ends))
    known.at(oldest++ % known.size()) = {rules_, unit, found};
  return found;
}

Period TimeZone::find_period(Time time, Duration unit) const {
  const auto local = rules_->zone.lookup(time);
  if (unit < std::chrono::days(1)) {
    const Duration into = (time.time_since_epoch() + std::chrono::seconds(local.offset)) % unit;
    return {time - into, time - into + unit};
  }
  cctz::civil_day day(local.cs);
  // Where clocks go back over midnight, the day that has begun once goes on.
  if (cctz::convert(day + 1, rules_->zone) <= time) ++day;
  cctz::civil_day next = day + 1;
  if (unit == kWeek) {
    next = cctz::next_weekday(day, cctz::weekday::monday);
    day = next - 7;
  } else if (unit == kMonth) {
    next = cctz::civil_day(cctz::civil_month(day) + 1);
    day = cctz::civil_day(cctz::civil_month(day));
  }
  return {cctz::convert(day, rules_->zone), cctz::convert(next, rules_->zone)};
}

std::optional<Time> TimeZone::parse(std::string_view text) const {
  constexpr std::size_t kDateSize = 10;
  std::string written(text::trim(text));
  if (written.size() > kDateSize && text::contains(" t", written.substr(kDateSize, 1)))
    written[kDateSize] = 'T';
  for (const char* form : {"%E4Y-%m-%dT%H:%M:%E*S%Ez", "%E4Y-%m-%dT%H:%M%Ez", "%E4Y-%m-%dT%H:%M:%E*S",
                           "%E4Y-%m-%dT%H:%M", "%E4Y-%m-%d"}) {
    if (Time time; cctz::parse(form, written, rules_->zone, &time) && time >= Time()) return time;
  }
  return std::nullopt;
}

std::string TimeZone::format(Time time) const {
  const bool is_utc = rules_->zone == cctz::utc_time_zone();
  return cctz::format(is_utc ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%dT%H:%M:%S%Ez", time, rules_->zone);
}

std::optional<Time> parse_moment(std::string_view text) {
  if (const auto time = TimeZone().parse(text)) return time;
  const auto ago = parse_duration(text);
  return ago ? std::optional(wall_clock() - *ago) : std::nullopt;
}

}  // namespace callgate
