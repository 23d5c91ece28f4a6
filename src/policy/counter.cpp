#include "callgate/policy/counter.h"

#include <fmt/format.h>

#include <algorithm>

namespace callgate::policy {

std::string Window::name() const {
  if (!calendar) return fmt::format("{}s", static_cast<double>(length.count()) / 1000);
  return std::string(
      kUnits.at(static_cast<std::size_t>(std::ranges::find(kUnitLengths, length) - kUnitLengths.begin())));
}

std::string Limit::describe_with_scope() const {
  constexpr std::array kHolders{"all callers together", "each caller", "each session"};
  return fmt::format("limits it to {}, for {}", describe(),
                     kHolders.at(static_cast<std::size_t>(counter->scope)));
}

std::string Limit::describe() const {
  std::string what = bound == Amount::whole(1) ? "call" : "calls";
  if (increment_from) {
    what = "of " + increment_from->text;
  } else if (increment != Amount::whole(1)) {
    what = counter->is_budget ? "units" : "of " + counter->name;
  }
  const Window& window = counter->window;
  const std::string when = window.calendar ? (window.name() == "hour" ? "an " : "a ") + window.name()
                                           : "in " + format_duration(window.length);
  return fmt::format("{}{} {} {}{}", strict ? "under " : "", bound.to_string(), what, when,
                     counter->is_budget ? ", in the shared budget " + counter->name : "");
}

std::string state_path(const std::string& tool, const std::string& counter) {
  return fmt::format("state.{}.{}", tool == "*" ? "_global" : tool, counter);
}

}  // namespace callgate::policy
