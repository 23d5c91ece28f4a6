#include <fmt/core.h>

#include <deque>

#include "api.h"
#include "callgate/audit/browser.h"
#include "callgate/audit/filter.h"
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

json::Tree list_activity(Request& request) {
  const audit::Activity activity = request.context.index.ask(read_query(request));
  json::Tree decisions = json::Tree::array();
  for (const audit::Position& position : activity.page) {
    const std::string record =
        without_arguments(audit::read_decision(request.view.config->audit.folder, position));
    if (!record.empty())
      decisions.push_back({{"at", position.to_string()}, {"record", json::verbatim(record)}});
  }
  json::Tree totals;
  json::Tree chart{{"start", format_instant(activity.start)},
                   {"step_seconds", std::chrono::duration_cast<std::chrono::seconds>(activity.step).count()}};
  for (std::size_t i = 0; i < audit::kOutcomes.size(); ++i) {
    totals[audit::kOutcomes.at(i)] = activity.totals.at(i);
    chart[audit::kOutcomes.at(i)] =
        json::array_of(activity.chart, [i](const audit::Outcomes& step) { return step.at(i); });
  }
  const auto refused_json = [](const audit::Activity::Refused& refused) {
    return json::Tree{{"server", refused.server}, {"tool", refused.tool}, {"count", refused.count}};
  };
  return {{"decisions", decisions},
          {"next", json::text_or_null(activity.has_more ? activity.page.back().to_string() : "")},
          {"totals", totals},
          {"chart", chart},
          {"most_refused", json::array_of(activity.most_refused, refused_json)},
          {"progress", activity.progress},
          {"truncated", activity.truncated}};
}

json::Tree list_records(Request& request) {
  constexpr std::size_t kMostRecords = 1000;
  const Time now = wall_clock();
  const audit::Filter::Terms terms{
      .since = format_instant(request.moment("since", now - std::chrono::hours(1))),
      .until = format_instant(request.moment("until", now + Duration(1))),
      .type = request.text("type"),
      .outcome = request.text("outcome"),
      .server = request.text("server"),
      .caller = request.text("caller"),
      .tool = request.text("tool")};
  audit::Filter filter(terms);
  json::Reader reader;
  std::deque<std::string> latest;
  bool is_truncated = false;
  audit::Browser(request.view.config->audit.folder, terms.since)
      .read_on([&](const audit::Frame& frame, std::string_view line) {
        if (request.stop.stop_requested()) throw std::runtime_error("the reading was called off");
        const json::Value record = filter.may_want(frame) ? reader.read(line).root : json::Value();
        if (!record.exists() || !filter.take(frame, record)) return;
        latest.push_back(json::without(line, {"arguments", "result", "error"}));
        is_truncated |= latest.size() > kMostRecords;
        if (is_truncated) latest.pop_front();
      });
  return {{"records", json::array_of(latest, json::verbatim)}, {"truncated", is_truncated}};
}

json::Tree explain_decision(Request& request) {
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
  return {{"record", json::verbatim(without_arguments(found.decision))},
          {"why", explanation.why},
          {"steps", json::array_of(explanation.steps, insight::step_json)},
          {"steps_note", explanation.note},
          {"arguments", json::text_or_null(json::restyle(arguments, json::Layout::indented))},
          {"result", json::verbatim(json::Reader().well_formed(found.result) ? found.result : "null")}};
}

}  // namespace callgate::admin
