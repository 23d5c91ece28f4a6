#include "callgate/identity/caller.h"

#include "callgate/base/text.h"

namespace callgate::identity {

bool Caller::may_use(std::string_view server, const std::vector<std::string>& wanted_roles) const {
  const bool is_named = text::is_among(server, servers);
  if (is_named && kind == Kind::grant) return true;
  return (is_named || text::is_among("*", servers)) &&
         (wanted_roles.empty() || text::overlap(roles, wanted_roles));
}

json::Value find_claim(json::Value claims, std::string_view name) {
  for (std::size_t end = name.size(); end != 0 && end != std::string_view::npos;
       end = name.rfind('.', end - 1)) {
    if (const json::Value part = claims[name.substr(0, end)]; part.exists())
      return end == name.size() ? part : find_claim(part, name.substr(end + 1));
  }
  return {};
}

}  // namespace callgate::identity
