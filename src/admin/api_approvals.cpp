#include <fmt/format.h>

#include "api.h"
#include "callgate/approval/pause.h"
#include "callgate/approval/preview.h"
#include "callgate/approval/request.h"
#include "callgate/approval/standing.h"
#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"

namespace callgate::admin {
namespace {

using State = store::Approval::State;

/// Why this user may not decide it so, or nothing.
std::string find_objection(const User& user, const store::Approval& held, State wanted) {
  if (user.level < Level::approver) return "deciding takes the role approver, and you may only view";
  const auto is_caller = [caller = approval::about(held, "caller")](const std::string& name) {
    return text::equal_ignoring_case(name, caller);
  };
  if (wanted == State::approved && (user.digest == approval::about(held, "caller_id") ||
                                    is_caller(user.name) || std::ranges::any_of(user.aliases, is_caller)))
    return "this is your own call; somebody else must approve it";
  if (user.is_root) return {};
  const json::Owned about = json::parse(held.about);
  if (!about.value().exists()) return "the request is damaged; the agent must send the call again";
  for (const json::Value list : about.value()["approvers"].elements()) {
    const auto roles = json::strings_of(list);
    if (!text::overlap(roles, user.roles))
      return fmt::format("deciding it takes the role {}", text::join(roles, " or "));
  }
  return {};
}

json::Tree risk_json(Request& request, const store::Approval& held) {
  constexpr std::size_t kLongestName = 256;
  const std::string name = approval::about(held, "tool");
  const auto write = [](const catalog::Tool& tool, std::string_view from) {
    return json::Tree{
        {"category", to_string(tool.category)}, {"severity", to_string(tool.severity)}, {"from", from}};
  };
  if (const auto scan = request.context.inventory.latest(approval::about(held, "server"));
      scan && scan->record) {
    for (const catalog::Tool& tool : scan->record->tools) {
      if (tool.name == name) return write(tool, "definition");
    }
  }
  return write(classify_name(text::excerpt(name, kLongestName)), "name");
}

/// Adds what only the console knows.
json::Tree with_risk_and_rights(json::Tree shown, Request& request, const store::Approval& held) {
  const std::string objection = find_objection(request.user, held, State::approved);
  const bool is_open = held.state == State::pending;
  shown["risk"] = risk_json(request, held);
  shown["may_approve"] = is_open && objection.empty();
  shown["may_deny"] =
      is_open && (objection.empty() || find_objection(request.user, held, State::denied).empty());
  if (!objection.empty()) shown["why_not"] = objection;
  return shown;
}

json::Tree pending_json(Request& request, const std::vector<store::Approval>& pending) {
  constexpr std::size_t kMostListed = 500;
  return json::array_of(std::span(pending).first(std::min(kMostListed, pending.size())),
                        [&request](const store::Approval& held) {
                          return with_risk_and_rights(approval::summary_json(held), request, held);
                        });
}

json::Tree fields_json(const store::Approval& held) {
  json::Tree fields = json::Tree::array();
  const auto add = [&fields](const json::Span& member, bool is_argument) {
    fields.push_back({{"name", member.key},
                      {"is_argument", is_argument},
                      {"json", json::restyle(member.value, json::Layout::indented)}});
  };
  for (const json::Span& member : json::member_spans(json::find_span(held.params, {"arguments"})))
    add(member, true);
  for (const json::Span& member : json::member_spans(held.params)) {
    if (member.key != "name" && member.key != "arguments") add(member, false);
  }
  return fields;
}

store::Approval find_request(Request& request, bool with_params) {
  auto found =
      request.context.store
          .run_or_throw(store::PollRequest{.ids = {request.parameters.front()}, .with_params = with_params})
          .approvals;
  if (found.empty())
    throw Problem(
        404, "there is no such request; it may have expired, and then the agent must send the call again");
  return std::move(found.front());
}

std::vector<approval::Standing> standing_for(const Request& request, const store::Approval& held) {
  if (request.text("remember").empty()) return {};
  const auto life = parse_duration(request.text("remember"));
  if (!life || *life == Duration()) request.refuse("remember", "a time such as 1h");
  try {
    return approval::Standing::for_request(held, request.user.name, *life);
  } catch (const std::runtime_error& error) {
    throw Problem(400, error.what());
  }
}

std::vector<std::string> troubles_of(const Request& request, const store::Outcome& poll) {
  std::vector<std::string> troubles;
  if (poll.status == store::Outcome::Status::unavailable)
    troubles.push_back("The store cannot be reached, so requests and pauses cannot be shown: " + poll.error);
  if (const std::string trouble = request.context.audit.trouble(); !trouble.empty())
    troubles.push_back("The audit log cannot be written, so no call is sent: " + trouble);
  if (!request.view.reload_error.empty())
    troubles.push_back("The last change to the files was refused: " + request.view.reload_error);
  return troubles;
}

}  // namespace

json::Tree show_overview(Request& request) {
  const store::Outcome poll = request.context.store.run(store::PollRequest{.all = true});
  const config::Config& config = *request.view.config;
  const std::vector<approval::Pause> pauses(poll.pauses.begin(), poll.pauses.end());
  const auto pending = approval::pending_among(poll.approvals);
  const auto name_of = [](const config::Server& server) { return server.gate.name; };
  const bool is_up = poll.status != store::Outcome::Status::unavailable;
  std::string policies;
  for (const config::Server& server : config.servers) policies += server.policy->hash;
  json::Tree overview{{"version", CALLGATE_VERSION},
                      {"user", user_json(request.user)},
                      {"store_up", is_up},
                      {"policies", crypto::to_hex(crypto::sha256(policies).substr(0, 8))},
                      {"servers", json::array_of(config.servers, name_of)},
                      {"grants", config.auth.grants},
                      {"pauses", json::array_of(pauses, &approval::Pause::to_json)},
                      {"approvals", pending_json(request, pending)},
                      {"pending", pending.size()},
                      {"troubles", troubles_of(request, poll)}};
  const std::string tag = crypto::to_hex(crypto::sha256(json::dump(overview)).substr(0, 8));
  request.is_unchanged = tag == request.text("after");
  overview["tag"] = tag;
  overview["now"] = format_instant(is_up ? poll.now : wall_clock());
  return overview;
}

json::Tree list_approvals(Request& request) {
  return pending_json(
      request,
      approval::pending_among(request.context.store.run_or_throw(store::PollRequest{.all = true}).approvals));
}

json::Tree show_approval(Request& request) {
  const store::Approval held = find_request(request, true);
  json::Tree shown = with_risk_and_rights(approval::to_json(held, approval::Detail::whole), request, held);
  shown["fields"] = fields_json(held);
  shown["place"] = json::text_or_null(approval::about(held, "place"));
  shown["by_grant"] = json::find_span(held.about, {"by_grant"}) == "true";
  return shown;
}

json::Tree preview_approvals(Request& request) {
  constexpr std::size_t kMostIds = 20;
  const std::string list = request.required("ids");
  const auto words = text::split(list, ',');
  const std::vector<std::string> ids(words.begin(), words.end());
  if (ids.size() > kMostIds)
    request.refuse("ids", fmt::format("at most {} ids, with commas between", kMostIds));
  const auto pending = [&request](store::PollRequest poll) {
    return approval::pending_among(request.context.store.run_or_throw(std::move(poll)).approvals);
  };
  return approval::previews_of(
      ids, pending({.ids = approval::ids_to_compare(ids, pending({.all = true})), .with_params = true}));
}

json::Tree decide_approval(Request& request) {
  constexpr std::array<std::string_view, 2> kDecisions{"approve", "deny"};
  const auto decision = request.choice("decision", kDecisions);
  if (!decision) request.refuse("decision", text::one_of(kDecisions));
  const State wanted = *decision == 0 ? State::approved : State::denied;
  const store::Approval held = find_request(request, true);
  if (const std::string objection = find_objection(request.user, held, wanted); !objection.empty())
    throw Problem(403, objection);
  if (wanted == State::approved) request.check_recordable();
  const auto standing =
      wanted == State::approved ? standing_for(request, held) : std::vector<approval::Standing>();
  const auto outcome =
      request.context.store.run_or_throw(store::Decide{held.id, wanted, request.user.name, request.note()});
  if (outcome.approvals.empty())
    throw Problem(404, "the request has just expired; the agent must send the call again");
  const store::Approval& now = outcome.approvals.front();
  if (outcome.status != store::Outcome::Status::done)
    throw Problem(
        409, fmt::format("the request is already {}, as {} decided", store::to_string(now.state), now.by));
  request.record(approval::audit_record(now));
  for (const approval::Standing& each : standing) {
    each.save(request.context.store);
    request.record(each.audit_record("remember", each.by));
  }
  return with_risk_and_rights(approval::summary_json(now), request, now);
}

}  // namespace callgate::admin
