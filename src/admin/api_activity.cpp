#include <fmt/core.h>

#include "api.h"
#include "callgate/insight/dry_run.h"
#include "callgate/insight/explain.h"

namespace callgate::admin {
namespace {

std::optional<audit::Position> read_position(const Request& request, std::string_view name) {
  auto position = audit::Position::parse(request.text(name));
  if (request.has(name) && !position) request.refuse(name, "as an earlier answer had it");
  return position;
}

audit::Query read_query(const Request& request) {
  constexpr std::uint64_t kLongestPage = 200;
  const Time now = wall_clock();
  const auto limit = text::parse_unsigned(request.text("limit", "50")).value_or(0);
  if (limit == 0 || limit > kLongestPage) request.refuse("limit", fmt::format("from 1 to {}", kLongestPage));
  std::ignore = request.choice("outcome", audit::kOutcomes);
  std::ignore = request.choice("code", policy::kCodes);
  audit::Query query{request.moment("since", now - std::chrono::days(1)),
                     request.moment("until", now + Duration(1)),
                     request.text("server"),
                     request.text("caller"),
                     request.text("tool"),
                     request.text("outcome"),
                     request.text("code"),
                     read_position(request, "before"),
                     limit};
  if (query.since >= query.until) request.refuse("since", "before `until`");
  return query;
}

/// Without the arguments' values, which may be large. Empty if the line is damaged.
std::string without_arguments(const std::string& line) {
  return json::Reader().well_formed(line) ? json::without(line, {"arguments"}) : "";
}

}  // namespace

std::string list_activity(Request& request) {
  const audit::Activity activity = request.context.index.ask(read_query(request));
  std::vector<json::Members> decisions;
  for (const audit::Position& position : activity.page) {
    const std::string record =
        without_arguments(audit::read_decision(request.view.config->audit.folder, position));
    if (!record.empty())
      decisions.push_back(json::Members().text("at", position.to_string()).raw("record", record));
  }
  json::Members totals;
  json::Members chart;
  chart.text("start", format_instant(activity.start))
      .number("step_seconds", std::chrono::duration_cast<std::chrono::seconds>(activity.step).count());
  for (std::size_t i = 0; i < audit::kOutcomes.size(); ++i) {
    totals.number(audit::kOutcomes.at(i), activity.totals.at(i));
    chart.raw(audit::kOutcomes.at(i), json::list(activity.chart, [i](const audit::Outcomes& step) {
                return std::to_string(step.at(i));
              }));
  }
  const auto refused_json = [](const audit::Activity::Refused& refused) {
    return json::Members()
        .text("server", refused.server)
        .text("tool", refused.tool)
        .number("count", refused.count);
  };
  return json::Members()
      .raw("decisions", json::list(decisions))
      .text_or_null("next", activity.has_more ? activity.page.back().to_string() : "")
      .raw("totals", totals.object())
      .raw("chart", chart.object())
      .raw("most_refused", json::list(activity.most_refused, refused_json))
      .number("progress", activity.progress)
      .flag("truncated", activity.truncated)
      .object();
}

std::string explain_decision(Request& request) {
  const auto found = audit::Case::find(request.view.config->audit.folder, request.parameters.front(),
                                       read_position(request, "at"), request.stop);
  const json::Owned document = json::parse(found.decision);
  const json::Value record = document.value();
  if (!record.exists())
    throw Problem(404,
                  "this machine's audit log has no decision with that id; it may be another machine's, or "
                  "have been removed");
  const config::Server* server = request.find_server(record["server"].string());
  const auto explanation =
      insight::Explanation::of(record, server != nullptr ? server->policy.get() : nullptr);
  const auto arguments = json::find_span(found.decision, {"arguments"});
  return json::Members()
      .raw("record", without_arguments(found.decision))
      .text("why", explanation.why)
      .raw("steps", json::list(explanation.steps, insight::step_json))
      .text("steps_note", explanation.note)
      .text_or_null("arguments", arguments.empty() ? "" : json::restyle(arguments, json::Layout::indented))
      .raw("result", json::Reader().well_formed(found.result) ? found.result : "null")
      .object();
}

}  // namespace callgate::admin
