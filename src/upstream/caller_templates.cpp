#include "callgate/upstream/caller_templates.h"

#include <cstddef>
#include <stdexcept>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"

namespace callgate::upstream {

gate::CallerCredentials CallerTemplates::fill(const identity::Caller& caller,
                                              const os::Launch& launch) const {
  using Use = identity::Template::Use;
  gate::CallerCredentials credentials{.launch = launch};
  try {
    for (const auto& [name, value] : headers) credentials.headers.add(name, value.fill(caller, Use::header));
    if (url) credentials.url = Url::parse(url->fill(caller, Use::url));
    if (url && !credentials.url) throw std::runtime_error("its part makes the URL malformed");
    for (std::size_t i = 0; i < command.size(); ++i)
      credentials.launch.command[i] = command[i].fill(caller, Use::path);
    for (const auto& [name, value] : environment)
      credentials.launch.environment->push_back(name + "=" + value.fill(caller, Use::path));
  } catch (const std::runtime_error& error) {
    return {.error = error.what()};
  }
  std::string all = credentials.url ? credentials.url->target : "";
  for (const auto [name, value] : credentials.headers) all.append("\n").append(value);
  all += text::join(credentials.launch.command, std::string(1, '\0'));
  if (credentials.launch.environment)
    all += text::join(*credentials.launch.environment, std::string(1, '\0'));
  credentials.digest = crypto::sha256(all);
  return credentials;
}

}  // namespace callgate::upstream
