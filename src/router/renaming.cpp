#include "callgate/router/renaming.h"

#include <fmt/format.h>

#include <vector>

#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/json/writer.h"
#include "callgate/mcp/methods.h"

namespace callgate::router {
namespace {

using json::find_span;
using Path = std::initializer_list<std::string_view>;

/// Every value that these keys lead to. A key may be there twice, and clients differ in which they read.
std::vector<std::string_view> all_at(std::string_view object, Path path) {
  std::vector<std::string_view> found{object};
  for (const auto key : path) {
    for (const auto each : std::exchange(found, {})) {
      for (const json::Span& member : json::member_spans(each)) {
        if (member.key == key) found.push_back(member.value);
      }
    }
  }
  return found;
}

std::string question_token(std::string_view id, const Names& names, std::string_view session_tag) {
  return json::quote(names.token(fmt::format("{}:{}", session_tag, id)));
}

/// Collects the changes to one JSON text.
class Renamer {
 public:
  explicit Renamer(const Names& names) : names_(names) {}

  void uri(std::string_view object, Path path) { change(all_at(object, path), &Names::uri); }
  void token(std::string_view object, Path path) { change(all_at(object, path), &Names::token); }

  /// An id may be a number, so its JSON text is what goes into the token.
  void id(std::string_view object, Path path, std::string_view session_tag) {
    for (const auto value : all_at(object, path))
      edits_.push_back({value, question_token(value, names_, session_tag)});
  }

  void meta(std::string_view meta) {
    token(meta, {mcp::kRelatedTaskKey, "taskId"});
    uri(meta, {"ui", "resourceUri"});
    uri(meta, {"ui/resourceUri"});
    uri(meta, {"openai/outputTemplate"});
  }

  void content(std::string_view block) {
    uri(block, {"uri"});
    uri(block, {"resource", "uri"});
  }

  /// The result of a task holds that of its call.
  void result(std::string_view object, bool is_outermost) {
    for (const auto& [key, key_text, value] : json::member_spans(object)) {
      if (key == "content" || key == "contents") {
        for (const auto block : json::element_spans(value)) content(block);
      } else if (key == "messages") {
        for (const auto message : json::element_spans(value)) prompt_message(message);
      } else if (key == "task") {
        token(value, {"taskId"});
      } else if (key == "taskId") {
        change({value}, &Names::token);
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
  void prompt_message(std::string_view message) {
    for (const auto block : all_at(message, {"content"})) content(block);
  }

  void change(const std::vector<std::string_view>& values,
              std::string (Names::*rename)(std::string_view) const) {
    for (const auto value : values) {
      if (value.starts_with('"'))
        edits_.push_back({value, json::quote((names_.*rename)(json::unquote(value)))});
    }
  }

  const Names& names_;
  std::vector<json::Edit> edits_;
};

/// Most results name nothing, and a search shows that sooner than a reading. A key's letters may be escaped.
bool may_name_something(std::string_view result) {
  return std::ranges::any_of(Path{R"(ri")", R"(taskId")", R"(\u00)"},
                             [result](auto part) { return text::contains(result, part); });
}

bool has_its_type(const json::Span& member) {
  if (text::is_among(member.key, {"name", "title", "description", "mimeType"}))
    return member.value.starts_with('"');
  if (text::is_among(member.key, {"icons", "arguments"})) return member.value.starts_with('[');
  if (text::is_among(member.key, {"inputSchema", "outputSchema", "annotations", "execution", "_meta"}))
    return member.value.starts_with('{');
  return true;
}

}  // namespace

void show(Response& response, const Names& names) {
  Renamer renamer(names);
  if (may_name_something(response.result)) {
    renamer.result(response.result, true);
    renamer.apply(response.result);
  }
  if (response.error.empty()) return;
  renamer.uri(response.error, {"data", "uri"});
  for (const auto links : all_at(response.error, {"data", "elicitations"})) {
    for (const auto link : json::element_spans(links)) renamer.token(link, {"elicitationId"});
  }
  renamer.apply(response.error);
}

void show(Message& message, const Names& names, std::string_view session_tag) {
  Renamer renamer(names);
  const std::string_view params = message.params;
  if (message.method.starts_with("notifications/tasks")) {
    renamer.result(params, true);
  } else {
    for (const auto meta : all_at(params, {"_meta"})) renamer.meta(meta);
    renamer.token(params, {"elicitationId"});
  }
  if (message.method == "notifications/resources/updated") renamer.uri(params, {"uri"});
  if (message.method == "notifications/cancelled") renamer.id(params, {"requestId"}, session_tag);
  if (message.id) {
    renamer.id(params, {"_meta", "progressToken"}, session_tag);
    message.id = mcp::Id::from_text(question_token(message.id.text(), names, session_tag));
  }
  renamer.apply(message.params);
}

std::string shown_entry(std::string_view entry, const mcp::ListKind& kind, const Names& names) {
  const std::string own = json::unquote(find_span(entry, {kind.name_key}));
  const auto rename = kind.list == mcp::List::tasks ? &Names::token : &Names::uri;
  // The entry is written anew, since a second name in it could pass it off as another server's.
  json::Members written;
  written.text(kind.name_key, kind.name_key == "name" ? names.name(own) : (names.*rename)(own));
  bool is_complete = kind.list == mcp::List::prompts || kind.list == mcp::List::tasks;
  for (const json::Span& member : json::member_spans(entry)) {
    if (text::equal_ignoring_case(member.key, kind.name_key) || !has_its_type(member)) continue;
    std::string value(member.value);
    if (member.key == "inputSchema" && find_span(value, {"type"}) != R"("object")")
      value = json::with(value, "type", R"("object")");
    if (member.key == "_meta") {
      Renamer renamer(names);
      renamer.meta(value);
      renamer.apply(value);
    }
    is_complete |= member.key == (kind.list == mcp::List::tools ? "inputSchema" : "name");
    written.named(member.key, value);
  }
  if (is_complete) return written.object();
  return (kind.list == mcp::List::tools ? written.raw("inputSchema", R"({"type":"object"})")
                                        : written.text("name", own))
      .object();
}

bool may_show(const Message& message) {
  // An id must still be one with the label before it.
  constexpr std::size_t kLongestId = mcp::Id::kMaxSize - (2 * Names::kLongest);
  return !message.id ||
         (!message.method.starts_with("tasks/") && json::quote(message.id.text()).size() < kLongestId);
}

mcp::Id own_id(const mcp::Id& shown, const Names& names, std::string_view session_tag) {
  const std::string tagged = names.own_token(json::unquote(shown.text())).value_or("");
  const std::string prefix = fmt::format("{}:", session_tag);
  return tagged.starts_with(prefix) ? mcp::Id::from_text(tagged.substr(prefix.size())) : mcp::Id();
}

std::string with_own_task(std::string object, const Names& names) {
  if (!text::contains(object, "/related-task")) return object;
  const auto task = find_span(object, {"_meta", mcp::kRelatedTaskKey, "taskId"});
  const auto own = names.own_token(json::unquote(task));
  if (own) object = json::splice(object, {{task, json::quote(*own)}});
  return object;
}

}  // namespace callgate::router
