#include <fmt/format.h>

#include <deque>

#include "api.h"
#include "callgate/audit/browser.h"
#include "callgate/audit/filter.h"
#include "callgate/identity/grant.h"
#include "callgate/insight/dry_run.h"
#include "callgate/insight/explain.h"
#include "request_states.h"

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

  std::ignore = request.choice("outcome", audit::kOutcomes);
  std::ignore = request.choice("kind", audit::kKinds);
  std::vector<std::string_view> codes(policy::kCodes.begin(), policy::kCodes.end());
  codes.insert(codes.end(), audit::kAuthCodes.begin(), audit::kAuthCodes.end());
  std::ignore = request.choice("code", codes);
  audit::Query query{request.moment("since", now - std::chrono::days(1)),
                     request.moment("until", now + Duration(1)),
                     request.text("server"),
                     request.text("caller"),
                     request.text("tool"),
                     request.text("kind"),
                     request.text("outcome"),
                     request.text("code"),
                     read_position(request, "before"),
                     request.number("limit", 50, 1, kLongestPage)};
  if (query.since >= query.until) request.refuse("since", "before `until`");
  return query;
}

/// Without the arguments' values, which may be large. A 401 or 403 gets the fields of a refusal, and its
/// position for an id.
json::Tree decision_json(const std::string& line, json::Value record, std::string_view position) {
  if (record["type"].string() == "decision") return json::verbatim(json::without(line, {"arguments"}));
  json::Tree fields{{"id", position},
                    {"method", ""},
                    {"outcome", "denied"},
                    {"shadow", false},
                    {"code", audit::auth_code_of(record)},
                    {"rule", nullptr},
                    {"status", record["status"].whole_number().value_or(0)}};
  for (const auto* name : {"type", "time", "server", "caller", "address", "reason"})
    fields[name] = record[name].string();
  return fields;
}

/// Empty unless the call was held for a person.
std::string awaited_request(json::Value record) {
  return std::string(audit::outcome_in(record) == "pending" ? record["approval_id"].string() : "");
}

json::Tree page_json(const Request& request, const std::vector<audit::Position>& page) {
  json::Tree decisions = json::Tree::array();
  std::multimap<std::string, std::size_t> rows_by_request;
  std::set<std::string> requests;
  for (const audit::Position& position : page) {
    const std::string line = audit::read_decision(request.view.config->audit.folder, position);
    const json::Owned record = json::parse(line);
    if (!record.value().exists()) continue;
    if (const std::string id = awaited_request(record.value()); !id.empty())
      rows_by_request.emplace(*requests.insert(id).first, decisions.size());
    const std::string at = position.to_string();
    decisions.push_back({{"at", at}, {"record", decision_json(line, record.value(), at)}});
  }
  const auto states = states_of_requests(request, requests, page.empty() ? Time() : page.back().time);
  for (const auto& [id, row] : rows_by_request) decisions[row]["request"] = states.at(id);
  return decisions;
}

/// A `before` that gives this page again, whatever is decided meanwhile.
json::Tree top_of(const std::vector<audit::Position>& page) {
  if (page.empty()) return nullptr;
  return audit::Position{page.front().time, page.front().file, page.front().offset + 1}.to_string();
}

/// Null unless it had a policy of its own, and still lives.
config::PolicyPtr grant_policy_of(const Request& request, json::Value record) {
  if (!record["grant_policy"].given()) return nullptr;
  const auto policy =
      identity::Registry(request.context.store).policies()[std::string(record["caller_id"].string())];
  return policy && policy->hash == record["grant_policy"].string() ? policy : nullptr;
}

json::Tree trace_url_of(const Request& request, json::Value record) {
  constexpr std::string_view kSlot = "{trace_id}";
  std::string url = request.view.config->admin.value().trace_url;
  const auto id = record["trace_id"].string();
  if (url.empty() || id.empty() || id.find_first_not_of("0123456789abcdef") != std::string_view::npos)
    return nullptr;
  for (auto at = url.find(kSlot); at != std::string::npos; at = url.find(kSlot, at))
    url.replace(at, kSlot.size(), id);
  return url;
}

}  // namespace

json::Tree list_activity(Request& request) {
  const audit::Activity activity = request.context.index.ask(read_query(request));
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
  return {{"decisions", page_json(request, activity.page)},
          {"top", top_of(activity.page)},
          {"newer", activity.newer},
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
  const auto narrowing = grant_policy_of(request, record);
  const auto explanation =
      insight::Explanation::of(record, server != nullptr ? server->policy.get() : nullptr, narrowing);
  const std::string ending = json::Reader().well_formed(found.result) ? found.result : "null";
  const auto indented = [](std::string_view span) {
    return json::text_or_null(json::restyle(span, json::Layout::indented));
  };
  const auto result = json::find_span(ending, {"result"});
  json::Tree shown{{"record", decision_json(found.decision, record, request.parameters.front())},
                   {"why", explanation.why},
                   {"steps", json::array_of(explanation.steps, insight::step_json)},
                   {"steps_note", explanation.note},
                   {"arguments", indented(json::find_span(found.decision, {"arguments"}))},
                   {"result", json::verbatim(ending)},
                   {"answer", indented(result.empty() ? json::find_span(ending, {"error"}) : result)},
                   {"trace_url", trace_url_of(request, record)}};
  if (const std::string id = awaited_request(record); !id.empty())
    shown["request"] =
        states_of_requests(request, {id}, TimeZone().parse(record["time"].string()).value_or(Time())).at(id);
  return shown;
}

}  // namespace callgate::admin
