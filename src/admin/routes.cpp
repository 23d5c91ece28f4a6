#include "callgate/admin/routes.h"

#include <array>

#include "api.h"

namespace callgate::admin {

std::string_view to_string(Level level) {
  constexpr std::array<std::string_view, 4> kNames{"nobody", "viewer", "approver", "admin"};
  return kNames.at(static_cast<std::size_t>(level));
}

bool Route::matches(std::string_view asked, std::vector<std::string>& parameters) const {
  const auto wanted = text::split(path, '/');
  const auto given = text::split(asked, '/');
  const auto fits = [](std::string_view want, std::string_view have) {
    return want.starts_with('{') ? !have.empty() : want == have;
  };
  if (!std::ranges::equal(wanted, given, fits)) return false;
  parameters.clear();
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].starts_with('{')) parameters.push_back(policy::percent_decoded(given[i]));
  }
  return true;
}

std::span<const Route> routes() {
  using enum Level;
  using enum Route::Runs;
  static constexpr std::array kRoutes{
      Route{"GET", "/openapi.json", viewer, at_once, "", describe_api},
      Route{"POST", "/session", nobody, at_once, "token", sign_in},
      Route{"GET", "/session", viewer, at_once, "", show_user},
      Route{"DELETE", "/session", viewer, at_once, "", sign_out},
      Route{"GET", "/sign-in", nobody, at_once, "", show_provider},
      Route{"POST", "/sign-in", nobody, for_anybody, "", begin_sign_in},
      Route{"PUT", "/sign-in", nobody, for_anybody, "query", finish_sign_in},
      Route{"GET", "/overview", viewer, briefly, "after", show_overview},
      Route{"GET", "/approvals", viewer, briefly, "", list_approvals},
      Route{"GET", "/approvals/{id}", viewer, briefly, "", show_approval},
      Route{"POST", "/approvals/{id}", approver, briefly, "decision note remember", decide_approval},
      Route{"GET", "/previews", viewer, at_length, "ids", preview_approvals},
      Route{"GET", "/standing", viewer, briefly, "", list_standing},
      Route{"DELETE", "/standing/{id}", approver, briefly, "", withdraw_standing},
      Route{"POST", "/pauses", admin, briefly, "target note", make_pause},
      Route{"DELETE", "/pauses", admin, briefly, "target", lift_pause},
      Route{"GET", "/activity", viewer, at_length,
            "since until server caller tool kind outcome code before limit", list_activity},
      Route{"GET", "/activity/{id}", viewer, at_length, "at", explain_decision},
      Route{"GET", "/records", viewer, at_length, "since until server caller tool outcome type",
            list_records},
      Route{"GET", "/limits", viewer, at_length, "", list_limits},
      Route{"DELETE", "/limits/{id}", admin, at_length, "", reset_limit},
      Route{"DELETE", "/marks", admin, at_length, "caller_id mark", clear_mark},
      Route{"DELETE", "/memories", admin, at_length, "caller_id part", clear_memory},
      Route{"GET", "/groups", viewer, briefly, "", list_groups},
      Route{"GET", "/servers", viewer, briefly, "", list_servers},
      Route{"GET", "/servers/{server}/tools", viewer, with_servers, "fresh caller", list_tools},
      Route{"GET", "/servers/{server}/tools/names", viewer, with_servers, "", list_tool_names},
      Route{"GET", "/servers/{server}/policy", viewer, at_length, "", show_policy},
      Route{"PUT", "/servers/{server}/policy", admin, at_length, "text revision", save_policy},
      Route{"POST", "/servers/{server}/policy/validate", viewer, at_length, "text", validate_policy},
      Route{"POST", "/servers/{server}/policy/check", viewer, with_servers,
            "text tool arguments caller roles marks claims at live", check_call},
      Route{"POST", "/servers/{server}/policy/replay", viewer, at_length, "text since", replay_policy},
      Route{"POST", "/servers/{server}/policy/diff", viewer, at_length, "text", diff_policy},
      Route{"POST", "/servers/{server}/policy/learn", viewer, at_length, "text since", learn_policy},
      Route{"POST", "/servers/{server}/policy/draft", viewer, at_length, "text tool change limit keep",
            draft_change},
      Route{"GET", "/callers", viewer, at_length, "", list_callers},
      Route{"GET", "/access", viewer, with_servers, "caller server tool offset limit now", show_access},
      Route{"GET", "/connections", viewer, briefly, "server caller", list_connections},
      Route{"DELETE", "/connections", admin, briefly, "server caller", disconnect},
      Route{"GET", "/grants", viewer, briefly, "", list_grants},
      Route{"POST", "/grants", admin, briefly, "name servers roles expires policy", create_grant},
      Route{"PUT", "/grants/{name}", admin, briefly, "servers roles expires", edit_grant},
      Route{"POST", "/grants/{name}/rotate", admin, briefly, "overlap", rotate_grant},
      Route{"DELETE", "/grants/{name}", admin, briefly, "", revoke_grant},
  };
  return kRoutes;
}

}  // namespace callgate::admin
