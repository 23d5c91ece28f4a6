#include "callgate/base/calendar.h"

#include <gtest/gtest.h>

namespace callgate {
namespace {

using namespace std::chrono_literals;

TEST(TimeZone, HasLongAndShortDays) {
  const TimeZone berlin = TimeZone::find("Europe/Berlin").value();
  const auto length = [&berlin](std::string_view time) {
    const Period day = berlin.period(berlin.parse(time).value(), 24h);
    return day.ends - day.starts;
  };
  EXPECT_EQ(length("2026-03-29 12:00"), 23h);
  EXPECT_EQ(length("2026-10-25"), 25h);
  EXPECT_EQ(berlin.format(berlin.period(berlin.parse("2026-07-01T22:30:00Z").value(), 24h).ends),
            "2026-07-03T00:00:00+02:00");
}

TEST(TimeZone, StartsHoursOnItsOwnClocks) {
  const TimeZone kolkata = TimeZone::find("Asia/Kolkata").value();
  EXPECT_EQ(TimeZone().format(kolkata.period(kolkata.parse("2026-01-05T12:00Z").value(), 1h).ends),
            "2026-01-05T12:30:00Z");
  for (const auto* bad : {"", "Mars/Olympus", "/etc/localtime", "Europe/../UTC", "localtime"})
    EXPECT_FALSE(TimeZone::find(bad)) << bad;
}

}  // namespace
}  // namespace callgate
