#include "callgate/router/renaming.h"

#include <vector>

#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/methods.h"

namespace callgate::router {
namespace {

using json::find_span;

/// Collects the changes to one JSON text.
class Renamer {
 public:
  explicit Renamer(const Names& names) : names_(names) {}

  void uri(std::string_view literal) { change(literal, &Names::uri); }
  void token(std::string_view literal) { change(literal, &Names::token); }

  /// An id may be a number, so its JSON text is what goes into the token.
  void id(std::string_view value) {
    if (!value.empty()) edits_.push_back({value, json::quote(names_.token(value))});
  }

  void meta(std::string_view meta) {
    token(find_span(meta, {mcp::kRelatedTaskKey, "taskId"}));
    uri(find_span(meta, {"ui", "resourceUri"}));
    uri(find_span(meta, {"ui/resourceUri"}));
    uri(find_span(meta, {"openai/outputTemplate"}));
  }

  void content(std::string_view block) {
    uri(find_span(block, {"uri"}));
    uri(find_span(block, {"resource", "uri"}));
  }

  /// The result of a task holds that of its call.
  void result(std::string_view object, bool is_outermost) {
    for (const auto& [key, key_text, value] : json::member_spans(object)) {
      if (key == "content" || key == "contents" || key == "messages") {
        for (const auto each : json::element_spans(value))
          content(key == "messages" ? find_span(each, {"content"}) : each);
      } else if (key == "task" || key == "taskId") {
        token(key == "task" ? find_span(value, {"taskId"}) : value);
      } else if (key == "_meta") {
        meta(value);
      } else if (key == "result" && is_outermost) {
        result(value, false);
      }
    }
  }

  void apply(std::string& text) {
    if (!edits_.empty()) text = json::splice(text, std::exchange(edits_, {}));
  }

 private:
  void change(std::string_view literal, std::string (Names::*rename)(std::string_view) const) {
    if (literal.starts_with('"'))
      edits_.push_back({literal, json::quote((names_.*rename)(json::unquote(literal)))});
  }

  const Names& names_;
  std::vector<json::Edit> edits_;
};

}  // namespace

void show(Response& response, const Names& names) {
  Renamer renamer(names);
  // Most results name nothing, and a search shows that sooner than a reading.
  if (text::contains(response.result, R"(ri")") || text::contains(response.result, R"(taskId")")) {
    renamer.result(response.result, true);
    renamer.apply(response.result);
  }
  const auto data = find_span(response.error, {"data"});
  renamer.uri(find_span(data, {"uri"}));
  for (const auto each : json::element_spans(find_span(data, {"elicitations"})))
    renamer.token(find_span(each, {"elicitationId"}));
  renamer.apply(response.error);
}

void show(Message& message, const Names& names) {
  Renamer renamer(names);
  const std::string_view params = message.params;
  if (message.method.starts_with("notifications/tasks")) {
    renamer.result(params, true);
  } else {
    renamer.meta(find_span(params, {"_meta"}));
    renamer.token(find_span(params, {"elicitationId"}));
  }
  if (message.method == "notifications/resources/updated") renamer.uri(find_span(params, {"uri"}));
  if (message.method == "notifications/cancelled") renamer.id(find_span(params, {"requestId"}));
  if (message.id) {
    renamer.id(find_span(params, {"_meta", "progressToken"}));
    message.id = mcp::Id::from_text(json::quote(names.token(message.id.text())));
  }
  renamer.apply(message.params);
}

std::string shown_entry(std::string_view entry, const mcp::ListKind& kind, const Names& names) {
  const std::string own = json::unquote(find_span(entry, {kind.name_key}));
  std::string shown;
  if (kind.name_key == "name") {
    shown = names.name(own);
  } else {
    shown = kind.list == mcp::List::tasks ? names.token(own) : names.uri(own);
  }
  // The entry is written anew, since a second name in it could pass it off as another server's.
  std::string written = "{" + json::quote(kind.name_key) + ":" + json::quote(shown);
  for (const json::Span& member : json::member_spans(entry)) {
    if (!text::equal_ignoring_case(member.key, kind.name_key))
      written.append(",").append(member.key_text).append(":").append(member.value);
  }
  // Clients reject a whole list, and so every server's tools, for one tool without a schema.
  if (kind.list == mcp::List::tools && find_span(entry, {"inputSchema"}).empty())
    written += R"(,"inputSchema":{"type":"object"})";
  written += "}";
  Renamer renamer(names);
  renamer.meta(find_span(written, {"_meta"}));
  renamer.apply(written);
  return written;
}

bool may_show(const Message& message) {
  // An id must still be one with the label before it.
  constexpr std::size_t kLongestId = mcp::Id::kMaxSize - Names::kLongest;
  return !message.id ||
         (!message.method.starts_with("tasks/") && json::quote(message.id.text()).size() < kLongestId);
}

mcp::Id own_id(const mcp::Id& shown, const Names& names) {
  return mcp::Id::from_text(names.own_token(json::unquote(shown.text())).value_or(""));
}

std::string with_own_task(std::string object, const Names& names) {
  if (!text::contains(object, "related-task")) return object;
  const auto task = find_span(object, {"_meta", mcp::kRelatedTaskKey, "taskId"});
  const auto own = names.own_token(json::unquote(task));
  return own ? json::splice(object, {{task, json::quote(*own)}}) : object;
}

}  // namespace callgate::router
