#pragma once

#include <map>
#include <set>
#include <string>

#include "callgate/json/tree.h"
#include "request.h"

namespace callgate::admin {

/// What has become of requests for approval that were made after `since`, by id. The store knows those that
/// are live, and this machine's audit log those that have ended. It blocks.
std::map<std::string, json::Tree> states_of_requests(const Request& request, const std::set<std::string>& ids,
                                                     Time since);

}  // namespace callgate::admin
