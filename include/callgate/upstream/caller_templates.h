#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "callgate/gate/transport.h"
#include "callgate/identity/template.h"

namespace callgate::upstream {

/// The parts of a server's config that differ from caller to caller.
struct CallerTemplates {
  using Named = std::vector<std::pair<std::string, identity::Template>>;

  Named headers;
  std::optional<identity::Template> url;
  /// All of the command's words, if any of them depends on the caller.
  std::vector<identity::Template> command;
  Named environment;

  [[nodiscard]] bool empty() const {
    return headers.empty() && !url && command.empty() && environment.empty();
  }
  /// `launch` has what all callers have in common. Reads files.
  [[nodiscard]] gate::CallerCredentials fill(const identity::Caller& caller, const os::Launch& launch) const;
};

}  // namespace callgate::upstream
