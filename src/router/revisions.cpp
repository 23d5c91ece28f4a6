#include "callgate/router/revisions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "callgate/json/owned.h"
#include "callgate/json/writer.h"
#include "callgate/mcp/lists.h"
#include "callgate/mcp/methods.h"

namespace callgate::router {
namespace {

using json::find_span;

constexpr std::string_view kTasksExtension = "io.modelcontextprotocol/tasks";
constexpr std::string_view kOwnInfo = R"({"name":"callgate","version":")" CALLGATE_VERSION R"("})";

/// Nothing but these members if the whole is larger than `most`, and nothing at all if they are too.
std::string within(std::size_t most, json::Value object, std::initializer_list<std::string_view> keys) {
  std::string whole = object.is(json::Type::object) ? json::canonical(object) : "{}";
  if (whole.size() <= most) return whole;
  json::Members kept;
  for (const auto key : keys) {
    if (object[key].exists()) kept.raw(key, json::canonical(object[key]));
  }
  return kept.written().size() < most ? kept.object() : "{}";
}

/// The two kinds of revision have tasks of different designs, which are not translated.
std::string without_tasks(std::string_view capabilities) {
  const std::string kept = json::without(capabilities, {"tasks"});
  const auto extensions = find_span(kept, {"extensions"});
  return json::splice(kept, {{extensions, json::without(extensions, {kTasksExtension})}});
}

/// Earlier revisions allow only an object as structured content, and clients reject the list otherwise.
std::string with_object_schemas(std::string_view result) {
  std::vector<json::Edit> edits;
  for (const auto tool : json::element_spans(find_span(result, {"tools"}))) {
    const auto schema = find_span(tool, {"outputSchema"});
    if (!schema.empty() && find_span(schema, {"type"}) != R"("object")")
      edits.push_back({tool, json::without(tool, {"outputSchema"})});
  }
  return json::splice(result, std::move(edits));
}

std::string with_object_content(std::string result) {
  const auto structured = find_span(result, {"structuredContent"});
  if (structured.empty() || structured.starts_with('{')) return result;
  std::string kept = json::without(result, {"structuredContent"});
  if (!json::element_spans(find_span(kept, {"content"})).empty()) return kept;
  return json::with(kept, "content",
                    fmt::format(R"([{{"type":"text","text":{}}}])", json::quote(structured)));
}

}  // namespace

Profile Profile::of(std::string_view version, json::Value capabilities, json::Value info) {
  constexpr std::size_t kLargestCapabilities = 1536;
  constexpr std::size_t kLargestInfo = 256;
  Profile profile{std::string(version),
                  within(kLargestCapabilities, capabilities, {"elicitation", "roots", "sampling"}),
                  within(kLargestInfo, info, {"name", "version"})};
  if (profile.info == "{}") profile.info = kOwnInfo;
  return profile;
}

Profile Profile::parse(std::string_view text) {
  auto parts = json::element_spans(text);
  parts.resize(3);
  return {json::unquote(parts[0]), std::string(parts[1]), std::string(parts[2])};
}

std::string Profile::text() const {
  return fmt::format("[{},{},{}]", json::quote(version), capabilities, info);
}

bool Profile::is_stateless() const {
  return version == mcp::kFirstStateless;
}

bool Profile::can_answer(const Message& question) const {
  const auto has = [this](std::initializer_list<std::string_view> keys) {
    return find_span(capabilities, keys).starts_with('{');
  };
  if (question.method == "roots/list") return has({"roots"});
  if (question.method == "sampling/createMessage") return has({"sampling"});
  if (question.method != "elicitation/create") return false;
  if (json::unquote(find_span(question.params, {"mode"})) == "url") return has({"elicitation", "url"});
  return has({"elicitation", "form"}) || (has({"elicitation"}) && !has({"elicitation", "url"}));
}

std::string Profile::hello() const {
  return fmt::format(R"({{"protocolVersion":"{}","capabilities":{},"clientInfo":{}}})",
                     is_stateless() ? mcp::kLastWithSessions : std::string_view(version),
                     without_tasks(capabilities), info);
}

std::string Profile::with_meta(std::string_view params, std::string_view log_level) const {
  json::Members meta;
  meta.word(mcp::kVersionKey, mcp::kFirstStateless)
      .raw(mcp::kCapabilitiesKey, is_stateless() ? capabilities : without_tasks(capabilities))
      .raw(mcp::kClientInfoKey, info)
      .text_if_any(mcp::kLogLevelKey, log_level);
  for (const json::Span& member : json::member_spans(find_span(params, {"_meta"}))) {
    if (!member.key.starts_with("io.modelcontextprotocol/")) meta.named(member.key, member.value);
  }
  return json::with(params, "_meta", meta.object());
}

std::optional<std::size_t> severity(std::string_view level) {
  constexpr std::array<std::string_view, 8> kLevels{"debug", "info",     "notice", "warning",
                                                    "error", "critical", "alert",  "emergency"};
  const auto* found = std::ranges::find(kLevels, level);
  return found == kLevels.end() ? std::nullopt : std::optional<std::size_t>(found - kLevels.begin());
}

bool has_rounds(std::string_view method) {
  return text::is_among(method, {"tools/call", "prompts/get", "resources/read"});
}

std::string params_for_session(std::string_view params) {
  const std::string meta =
      json::without(find_span(params, {"_meta"}),
                    {mcp::kVersionKey, mcp::kCapabilitiesKey, mcp::kClientInfoKey, mcp::kLogLevelKey});
  std::string rest = json::without(params, {"_meta", "inputResponses", "requestState", "task"});
  if (meta == "{}") return rest;
  return json::with(rest, "_meta", meta);
}

namespace {

/// What the two results have in common. A reload can change any server's list of tools.
json::Members offer_in(std::string_view result) {
  std::string capabilities = without_tasks(find_span(result, {"capabilities"}));
  if (const auto tools = find_span(capabilities, {"tools"}); !tools.empty())
    capabilities = json::with(capabilities, "tools", json::with(tools, "listChanged", "true"));
  json::Members offer;
  offer.raw("capabilities", capabilities);
  if (const auto words = find_span(result, {"instructions"}); words.starts_with('"'))
    offer.raw("instructions", words);
  return offer;
}

std::string_view or_own(std::string_view info) {
  return info.starts_with('{') ? info : kOwnInfo;
}

}  // namespace

std::string discovery_as_hello(std::string_view discovery, std::string_view version) {
  return offer_in(discovery)
      .text("protocolVersion", version)
      .raw("serverInfo", or_own(find_span(discovery, {"_meta", mcp::kServerInfoKey})))
      .object();
}

std::string hello_as_discovery(std::string_view hello) {
  return offer_in(hello)
      .texts("supportedVersions", {std::string(mcp::kFirstStateless)})
      .raw("_meta",
           json::Members().raw(mcp::kServerInfoKey, or_own(find_span(hello, {"serverInfo"}))).object())
      .object();
}

void adapt_for_session(Response& response, std::string_view method) {
  if (response.result.empty()) return;
  response.result = json::without(response.result, {"resultType", "ttlMs", "cacheScope"});
  if (method == "tools/list") response.result = with_object_schemas(response.result);
  if (method == "tools/call") response.result = with_object_content(std::move(response.result));
}

void adapt_for_stateless(Response& response, std::string_view method) {
  if (response.error_code() == mcp::kResourceNotFound)
    response.error = json::with(response.error, "code", std::to_string(mcp::kInvalidParams));
  // The status of an error in a session says nothing, and without one it follows from the code.
  if (response.is_refusal() && !response.was_turned_away)
    response.status = response.error_code() == mcp::kMethodNotFound ? 404 : 200;
  if (response.result.empty()) return;
  response.result = json::with(response.result, "resultType", R"("complete")");
  if (mcp::list_asked_by(method).any() || method == "resources/read" || method == "server/discover")
    response.result = json::with(json::with(response.result, "ttlMs", "0"), "cacheScope", R"("private")");
}

}  // namespace callgate::router
