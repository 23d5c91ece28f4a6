#pragma once

#include <nlohmann/json.hpp>

#include <vector>

#include "callgate/json/tree.h"
#include "callgate/policy/treatment.h"
#include "context.h"
#include "request.h"

/// What answers each route.
namespace callgate::admin {

json::Tree describe_api(Request& request);
json::Tree sign_in(Request& request);
json::Tree show_provider(Request& request);
json::Tree begin_sign_in(Request& request);
json::Tree finish_sign_in(Request& request);
json::Tree show_user(Request& request);
json::Tree sign_out(Request& request);

json::Tree show_overview(Request& request);
json::Tree list_approvals(Request& request);
json::Tree show_approval(Request& request);
json::Tree decide_approval(Request& request);
json::Tree preview_approvals(Request& request);
json::Tree list_standing(Request& request);
json::Tree withdraw_standing(Request& request);

json::Tree make_pause(Request& request);
json::Tree lift_pause(Request& request);
json::Tree list_limits(Request& request);
json::Tree reset_limit(Request& request);
json::Tree clear_mark(Request& request);
json::Tree clear_memory(Request& request);

json::Tree list_activity(Request& request);
json::Tree explain_decision(Request& request);
json::Tree list_records(Request& request);

json::Tree list_servers(Request& request);
json::Tree list_groups(Request& request);
json::Tree list_tools(Request& request);
json::Tree list_tool_names(Request& request);

json::Tree show_policy(Request& request);
json::Tree save_policy(Request& request);
json::Tree validate_policy(Request& request);
json::Tree check_call(Request& request);
json::Tree replay_policy(Request& request);
json::Tree diff_policy(Request& request);
json::Tree learn_policy(Request& request);
json::Tree draft_change(Request& request);

json::Tree list_grants(Request& request);
json::Tree create_grant(Request& request);
json::Tree edit_grant(Request& request);
json::Tree rotate_grant(Request& request);
json::Tree revoke_grant(Request& request);

json::Tree list_callers(Request& request);
json::Tree show_access(Request& request);
json::Tree list_connections(Request& request);
json::Tree disconnect(Request& request);

/// What a path calls a key of the store, which is not fit for a URL itself.
std::string id_of_key(std::string_view key);
json::Tree user_json(const User& user);
json::Tree treatment_json(const policy::Treatment& treatment);
json::Tree diagnostics_json(const std::vector<document::Diagnostic>& diagnostics);
/// Throws a Problem with the diagnostics if there is no policy.
config::PolicyPtr policy_or_problem(const policy::Loaded& loaded);

}  // namespace callgate::admin
