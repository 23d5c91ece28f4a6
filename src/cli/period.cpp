#include "period.h"

#include "callgate/base/calendar.h"

namespace callgate::cli {
namespace {

std::string read_instant(const Arguments& arguments, std::string_view flag, std::string_view fallback) {
  if (!arguments.has(flag)) return std::string(fallback);
  const auto time = parse_moment(arguments.text(flag));
  if (!time) arguments.refuse(flag, "a time such as 2026-01-05T09:30:00Z, or how long ago, such as 2h");
  return format_instant(time.value_or(Time()));
}

}  // namespace

Flag since_flag() {
  return {"since", "TIME", "From this time, or this long ago"};
}

Flag until_flag() {
  return {"until", "TIME", "Before this time, or this long ago"};
}

std::string read_since(const Arguments& arguments) {
  return read_instant(arguments, "since", "");
}

std::string read_until(const Arguments& arguments) {
  return read_instant(arguments, "until", "9999");
}

}  // namespace callgate::cli
