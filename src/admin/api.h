#pragma once

#include <string>

#include "callgate/policy/treatment.h"
#include "context.h"
#include "request.h"

/// What answers each route.
namespace callgate::admin {

std::string describe_api(Request& request);
std::string sign_in(Request& request);
std::string show_user(Request& request);
std::string sign_out(Request& request);

std::string show_overview(Request& request);
std::string list_approvals(Request& request);
std::string show_approval(Request& request);
std::string decide_approval(Request& request);

std::string make_pause(Request& request);
std::string lift_pause(Request& request);
std::string list_limits(Request& request);
std::string reset_limit(Request& request);

std::string list_activity(Request& request);
std::string explain_decision(Request& request);

std::string list_servers(Request& request);
std::string list_tools(Request& request);

std::string show_policy(Request& request);
std::string save_policy(Request& request);
std::string validate_policy(Request& request);
std::string check_call(Request& request);
std::string replay_policy(Request& request);
std::string draft_change(Request& request);

std::string list_grants(Request& request);
std::string create_grant(Request& request);
std::string revoke_grant(Request& request);

json::Members treatment_json(const policy::Treatment& treatment);
std::string diagnostics_json(const std::vector<document::Diagnostic>& diagnostics);
/// Throws a Problem with the diagnostics if there is no policy.
config::PolicyPtr policy_or_problem(const policy::Loaded& loaded);

}  // namespace callgate::admin
