// Answers that take a config's policies and the store's grants together.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "callgate/config/config.h"
#include "callgate/insight/lint.h"
#include "callgate/policy/terms.h"

namespace callgate::admin {

/// What one caller may do on one server.
struct Access {
  /// `jwt:*` stands for whoever has a token of that issuer.
  std::string caller;
  std::string_view server;
  /// Callers with the same rights share it.
  std::shared_ptr<const std::vector<policy::Terms>> tools;
};

/// Each is a name or a pattern.
struct AccessQuery {
  std::string caller;
  std::string server;
  std::string tool;
};

/// By caller, and then in the order of the config's servers. `store` is null if there is none yet. It blocks,
/// and throws std::runtime_error.
std::vector<Access> list_access(const config::Config& config, store::Store* store, const AccessQuery& query);
/// The members of a row that follow `caller` and `server`.
json::Members terms_members(const policy::Terms& terms);

/// Without a store, it has no roles.
insight::Surroundings surroundings_of(const config::Config& config, store::Store* store);
/// Warnings about what a config's policies mean together.
std::vector<document::Diagnostic> lint_config(const config::Config& config, store::Store* store);

}  // namespace callgate::admin
