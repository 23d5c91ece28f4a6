#pragma once

#include <string>
#include <vector>

#include "callgate/config/config.h"
#include "callgate/identity/caller.h"

/// The callers that a config and its store admit. Both functions block, and `store` may be null.
namespace callgate::admin {

/// A name such as `jwt:*` stands for whoever has a token of that issuer.
std::vector<identity::Caller> callers_matching(const config::Config& config, store::Store* store,
                                               const std::string& pattern);

/// Fills in all but the name. Throws std::invalid_argument or identity::NoSuchGrant.
identity::Caller find_caller(const config::Config& config, store::Store* store, identity::Caller named);

}  // namespace callgate::admin
