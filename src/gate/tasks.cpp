#include "callgate/gate/tasks.h"

#include <fmt/format.h>

#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"

namespace callgate::gate {
namespace {

constexpr std::chrono::days kTaskLife{30};
constexpr std::int64_t kMostTasks = 10'000;
constexpr std::size_t kMostNamed = 1000;
constexpr std::size_t kLongestTaskId = 1024;

/// Every task that a request would touch. What is not an id is entered as an empty one, which nobody owns.
std::set<std::string> tasks_named_by(const mcp::Message& message) {
  std::set<std::string> ids;
  const auto add = [&ids](json::Value id) {
    ids.emplace(id.string().size() <= kLongestTaskId ? id.string() : "");
  };
  const auto each_under = [](json::Value object, std::string_view key, const auto& visit) {
    for (const json::Member member : object.members()) {
      if (member.value.given() && text::equal_ignoring_case(member.key, key)) visit(member.value);
    }
  };
  if (message.method.starts_with("tasks/") && !message.is(mcp::Method::tasks_list))
    add(message.params["taskId"]);
  each_under(message.params["notifications"], "taskIds", [&add](json::Value list) {
    if (!list.is(json::Type::array)) add(list);
    for (const json::Value id : list.elements()) add(id);
  });
  each_under(message.params["_meta"], mcp::kRelatedTaskKey,
             [&](json::Value related) { each_under(related, "taskId", add); });
  return ids;
}

std::string task_collection(const Party& party) {
  return fmt::format("tasks {} {}", json::quote(party.server), party.caller->id);
}

}  // namespace

store::Get TaskQuery::for_ids(std::vector<std::string> ids, const Party& party) {
  // Without any key, it would be for all of them. Nobody has the empty one.
  ids.emplace_back();
  return {task_collection(party), std::move(ids)};
}

std::optional<TaskQuery> TaskQuery::of(const mcp::Message& request, const Party& party) {
  auto named = tasks_named_by(request);
  const bool lists = request.is(mcp::Method::tasks_list);
  // A list, and a call that would make a task, ask too, as they are of no use while the store is down.
  if (named.empty() && !lists && !request.params["task"].given()) return std::nullopt;
  store::Get get =
      named.size() <= kMostNamed ? for_ids({named.begin(), named.end()}, party) : for_ids({}, party);
  return TaskQuery{std::move(get), std::move(named)};
}

std::vector<std::string> tasks_listed_in(std::string_view response) {
  std::vector<std::string> ids;
  for (const auto message :
       text::trim(response).starts_with('[') ? json::element_spans(response) : std::vector{response}) {
    for (const auto task : json::element_spans(json::find_span(message, {"result", "tasks"}))) {
      if (const auto id = json::find_span(task, {"taskId"}); id.size() <= 6 * kLongestTaskId)
        ids.push_back(json::unquote(id));
    }
  }
  return ids;
}

std::optional<store::Operation> claim_task(const mcp::Outline& response, const Party& party,
                                           std::string_view tool) {
  const std::string task = response.new_task();
  if (task.empty() || task.size() > kLongestTaskId) return std::nullopt;
  return store::Put{task_collection(party), task, json::quote(tool), kTaskLife, false, kMostTasks};
}

}  // namespace callgate::gate
