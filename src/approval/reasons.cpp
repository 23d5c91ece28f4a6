#include "callgate/approval/reasons.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "callgate/base/unicode.h"
#include "callgate/json/owned.h"
#include "callgate/json/spans.h"

namespace callgate::approval {

std::string stored_reasons(const std::vector<provenance::Suspect>& suspects, json::Value arguments) {
  const auto write = [&](const provenance::Suspect& suspect) {
    return json::Tree{{"node", suspect.node - &arguments.node()},
                      {"start", suspect.start},
                      {"size", suspect.size},
                      {"why", provenance::Suspect::kWhys.at(static_cast<std::size_t>(suspect.why))},
                      {"server", suspect.source.server},
                      {"tool", suspect.source.tool},
                      {"time", TimeZone().format(suspect.source.time)},
                      {"standing", suspect.standing}};
  };
  auto ordered = suspects;
  std::ranges::sort(ordered, {}, [](const provenance::Suspect& each) {
    return std::tuple(each.why, each.node, each.start);
  });
  json::Tree reasons = json::Tree::array();
  for (const provenance::Suspect& suspect : std::span(ordered).first(std::min(ordered.size(), kMostReasons)))
    reasons.push_back(write(suspect));
  if (ordered.size() > kMostReasons) reasons.push_back({{"why", "more"}});
  return json::dump(reasons);
}

namespace {

std::vector<Reason> read_reasons(std::string_view written, json::Value arguments) {
  const json::Owned stored = json::parse(written);
  const std::span nodes(&arguments.node(), arguments.node().next());
  std::vector<Reason> reasons;
  for (const json::Value each : stored.value().elements()) {
    const auto number = [each](std::string_view key) {
      return static_cast<std::size_t>(each[key].whole_number().value_or(0));
    };
    const auto words = [each](std::string_view key) { return std::string(each[key].string()); };
    const json::Value holder =
        number("node") < nodes.size() ? json::Value(&nodes[number("node")]) : json::Value();
    const std::string whole =
        holder.is(json::Type::number) ? json::canonical(holder) : std::string(holder.string());
    reasons.push_back({whole.substr(std::min(number("start"), whole.size()), number("size")), words("why"),
                       words("server"), words("tool"), words("time"), words("standing")});
  }
  return reasons;
}

}  // namespace

std::vector<Reason> Reason::of(const store::Approval& request) {
  const auto stored = json::find_span(request.about, {"why"});
  if (stored.empty()) return {};
  return read_reasons(stored, json::parse(json::find_span(request.params, {"arguments"})).value());
}

std::vector<Reason> Reason::of(const std::vector<provenance::Suspect>& suspects, json::Value arguments) {
  return read_reasons(stored_reasons(suspects, arguments), arguments);
}

std::string Reason::sentence() const {
  if (why == "more") return "More values are suspect than are named here.";
  const std::string subject = value.empty() ? "A value" : text::quote(value);
  const std::string result =
      fmt::format("the result of {} on {} at {}", text::quote(tool), text::printable(server), time);
  if (why == "copied") return fmt::format("{} came from {}.", subject, result);
  if (why == "maybe_copied")
    return fmt::format("{} may have come from untrusted content that is not all remembered, such as {}.",
                       subject, result);
  return fmt::format(
      "{} {}, and the caller has read untrusted content, last in {}.", subject,
      why == "made_up" ? "is a link that no result had" : "is a destination that was not in use before",
      result);
}

}  // namespace callgate::approval
