#include "api.h"
#include "callgate/audit/log.h"

namespace callgate::admin {
namespace {

json::Tree user_json(const User& user) {
  return {{"name", user.name}, {"roles", user.roles}, {"level", to_string(user.level)}};
}

}  // namespace

json::Tree describe_api(Request& /*request*/) {
  const Asset* description = find_asset("openapi.json");
  if (description == nullptr)
    throw Problem(404, "this binary was built without the console; see console/openapi.yaml");
  return json::verbatim(description->bytes);
}

json::Tree sign_in(Request& request) {
  AdminAuthenticator& authenticator = request.context.authenticator;
  const User user = authenticator.admit_token(text::trim(request.required("token")), request.address);
  user.require(Level::viewer);
  const auto [cookie, csrf] = authenticator.open_session(user);
  request.fields = cookie;
  request.record(audit::record("admin").text("action", "sign_in").text("by", user.name));
  return {{"user", user_json(user)}, {"csrf", csrf}};
}

json::Tree show_user(Request& request) {
  return user_json(request.user);
}

json::Tree sign_out(Request& request) {
  request.fields = request.context.authenticator.close_session(request.headers);
  return json::Tree::object();
}

}  // namespace callgate::admin
