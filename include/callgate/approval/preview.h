#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "callgate/store/operations.h"

namespace callgate::approval {

/// A few values of each request with one of these ids, as `path: value`. They tell it from the other requests
/// for the same tool, however deep in their arguments they differ.
std::map<std::string, std::vector<std::string>> previews_of(std::span<const std::string> ids,
                                                            std::span<const store::Approval> requests);

/// These ids, and those of up to 40 more requests for the same tools. `pending` needs no arguments.
std::vector<std::string> ids_to_compare(std::vector<std::string> ids,
                                        std::span<const store::Approval> pending);

}  // namespace callgate::approval
