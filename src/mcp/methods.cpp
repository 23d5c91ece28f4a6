#include "callgate/mcp/methods.h"

#include <array>
#include <string>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"

namespace callgate::mcp {
namespace {

constexpr auto kCallKeys =
    std::to_array<std::string_view>({"name", "arguments", "task", "inputResponses", "requestState"});
constexpr auto kListKeys = std::to_array<std::string_view>({"cursor"});
constexpr auto kResourceKeys = std::to_array<std::string_view>({"uri", "inputResponses", "requestState"});
constexpr auto kCompleteKeys = std::to_array<std::string_view>({"ref", "argument", "context"});
constexpr auto kListenKeys = std::to_array<std::string_view>({"notifications"});
constexpr auto kTaskKeys = std::to_array<std::string_view>({"taskId", "cursor", "inputResponses"});

constexpr std::array kMethods{
    MethodInfo{"tools/call", Method::tools_call, true, kCallKeys, "name"},
    MethodInfo{"tools/list", Method::tools_list, true, kListKeys},
    MethodInfo{"resources/list", Method::other, true, kListKeys},
    MethodInfo{"resources/templates/list", Method::other, true, kListKeys},
    MethodInfo{"resources/read", Method::other, true, kResourceKeys, "uri"},
    MethodInfo{"resources/subscribe", Method::other, true, kResourceKeys},
    MethodInfo{"prompts/list", Method::other, true, kListKeys},
    MethodInfo{"prompts/get", Method::other, true, kCallKeys, "name"},
    MethodInfo{"completion/complete", Method::other, true, kCompleteKeys},
    MethodInfo{"subscriptions/listen", Method::subscriptions_listen, true, kListenKeys},
    MethodInfo{"tasks/get", Method::other, true, kTaskKeys, "taskId"},
    MethodInfo{"tasks/update", Method::other, true, kTaskKeys, "taskId"},
    MethodInfo{"tasks/cancel", Method::other, true, kTaskKeys, "taskId"},
    MethodInfo{"tasks/result", Method::tasks_result, true, kTaskKeys},
    MethodInfo{"tasks/list", Method::tasks_list, true, kTaskKeys},
    MethodInfo{"initialize", Method::initialize},
    MethodInfo{"server/discover", Method::discover},
    MethodInfo{"ping"},
    MethodInfo{"logging/setLevel"},
    MethodInfo{"resources/unsubscribe"},
    MethodInfo{"roots/list"},
    MethodInfo{"sampling/createMessage"},
    MethodInfo{"elicitation/create"},
    MethodInfo{"notifications/cancelled", Method::cancelled},
    MethodInfo{"notifications/initialized"},
    MethodInfo{"notifications/progress"},
    MethodInfo{"notifications/message"},
    MethodInfo{"notifications/roots/list_changed"},
    MethodInfo{"notifications/tools/list_changed"},
    MethodInfo{"notifications/prompts/list_changed"},
    MethodInfo{"notifications/resources/list_changed"},
    MethodInfo{"notifications/resources/updated"},
    MethodInfo{"notifications/elicitation/complete"},
    MethodInfo{"notifications/subscriptions/acknowledged"},
    MethodInfo{"notifications/tasks"},
    MethodInfo{"notifications/tasks/status"},
};

constexpr MethodInfo kUnknownTask{"", Method::unknown, true, kTaskKeys};

}  // namespace

const MethodInfo& look_up_method(std::string_view name) {
  for (const MethodInfo& info : kMethods) {
    if (info.name == name) return info;
  }
  return name.starts_with("tasks/") ? kUnknownTask : kUnknownMethod;
}

bool imitates_gated_method(std::string_view name) {
  if (look_up_method(name).method != Method::unknown) return false;
  std::string bare;
  for (auto rest = name; !rest.empty();) {
    const auto next = text::first_character(rest);
    if (!text::is_blank(next.code)) bare += rest.substr(0, next.size);
    rest.remove_prefix(next.size);
  }
  bare = text::fold_case(bare);
  const MethodInfo& meant = look_up_method(bare);
  return meant.gated && (meant.method != Method::unknown || !name.starts_with("tasks/"));
}

bool is_stateless_revision(std::string_view version) {
  return !text::is_among(version, {"", "2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"});
}

}  // namespace callgate::mcp
