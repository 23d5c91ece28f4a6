#include "api.h"
#include "callgate/audit/log.h"

namespace callgate::admin {
namespace {

std::string user_json(const User& user) {
  return json::Members()
      .text("name", user.name)
      .texts("roles", user.roles)
      .text("level", to_string(user.level))
      .object();
}

}  // namespace

std::string describe_api(Request& /*request*/) {
  const Asset* description = find_asset("openapi.json");
  if (description == nullptr)
    throw Problem(404, "this binary was built without the console; see console/openapi.yaml");
  return std::string(description->bytes);
}

std::string sign_in(Request& request) {
  AdminAuthenticator& authenticator = request.context.authenticator;
  const User user = authenticator.admit_token(text::trim(request.required("token")), request.address);
  user.require(Level::viewer);
  const auto [cookie, csrf] = authenticator.open_session(user);
  request.fields = cookie;
  request.record(audit::record("admin").text("action", "sign_in").text("by", user.name));
  return json::Members().raw("user", user_json(user)).text("csrf", csrf).object();
}

std::string show_user(Request& request) {
  return user_json(request.user);
}

std::string sign_out(Request& request) {
  request.fields = request.context.authenticator.close_session(request.headers);
  return kDone;
}

}  // namespace callgate::admin
