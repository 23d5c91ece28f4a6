#pragma once

#include <optional>
#include <set>
#include <string>

#include "callgate/gate/party.h"
#include "callgate/mcp/message.h"
#include "callgate/mcp/outline.h"
#include "callgate/store/operations.h"

/// The store keeps each task under the caller who started it, so that no other can see or touch it.
namespace callgate::gate {

struct TaskQuery {
  /// It asks which of these are the caller's.
  static store::Get for_ids(std::vector<std::string> ids, const Party& party);
  /// Nothing, unless the request would list, touch or make a task.
  static std::optional<TaskQuery> of(const mcp::Message& request, const Party& party);

  store::Get get;
  /// The caller must own all of these.
  std::set<std::string> named;
};

/// Nothing, unless the response starts a task.
std::optional<store::Operation> claim_task(const mcp::Outline& response, const Party& party,
                                           std::string_view tool);

/// The ids in a response to `tasks/list`.
std::vector<std::string> tasks_listed_in(std::string_view response);

}  // namespace callgate::gate
