#include "callgate/gate/subject.h"

#include "callgate/base/unicode.h"

namespace callgate::gate {
namespace {

/// The strings under `key` in any letter case, as a server might read them. What is no string is an empty
/// one.
std::vector<std::string_view> strings_under(json::Value object, std::string_view key) {
  std::vector<std::string_view> found;
  for (const json::Member member : object.members()) {
    if (!text::equal_ignoring_case(member.key, key)) continue;
    if (!member.value.is(json::Type::array)) found.push_back(member.value.string());
    for (const json::Value element : member.value.elements()) found.push_back(element.string());
  }
  return found;
}

}  // namespace

Subject::Kind Subject::kind_of(std::string_view method) {
  if (method == "tools/call") return Kind::call;
  if (method == "resources/read" || method == "prompts/get") return Kind::fetch;
  return mcp::look_up_method(method).method == mcp::Method::unknown ? Kind::unknown : Kind::other;
}

Subject Subject::of(const mcp::Message& message, std::string_view text, bool stateless) {
  if (message.kind == mcp::Kind::response) return {};
  const json::Value params = message.params;
  Subject subject{.kind = kind_of(message.method), .method = message.method, .text = text};
  if (subject.kind == Kind::call) {
    subject.tool = params["name"].string();
    subject.args = params["arguments"];
    subject.has_rounds = stateless;
    subject.request_state = params["requestState"];
    subject.input_responses = params["inputResponses"];
  } else if (message.method == "resources/read" || message.method == "resources/subscribe") {
    subject.uris = {params["uri"].string()};
    subject.args = params;
  } else if (message.method == "prompts/get") {
    subject.prompts = {params["name"].string()};
    subject.args = params["arguments"];
  } else if (message.is(mcp::Method::subscriptions_listen)) {
    subject.uris = strings_under(params["notifications"], "resourceSubscriptions");
  } else if (message.method == "completion/complete") {
    subject.completion = params;
    subject.uris = strings_under(params["ref"], "uri");
    subject.prompts = strings_under(params["ref"], "name");
  }
  return subject;
}

std::optional<policy::Refusal> Subject::refusal_by(policy::Files files,
                                                   const policy::ResourceFacts& facts) const {
  auto refusal = policy::judge_method(files, method);
  if (!refusal && kind == Kind::unknown) refusal = policy::judge_unknown_method(files, method);
  for (const auto uri : uris) refusal = refusal ? refusal : policy::judge_resource(files, uri, facts);
  for (const auto name : prompts) refusal = refusal ? refusal : policy::judge_prompt(files, name);
  return refusal;
}

policy::Redaction Subject::redaction_by(policy::Files files) const {
  if (kind == Kind::call) return policy::redaction_for(files, tool);
  policy::Redaction redaction;
  for (const policy::File* file : files) {
    // A prompt may have resources within it.
    if (kind == Kind::fetch || (completion.given() && !uris.empty())) redaction.add(file->resources.redact);
    if (!prompts.empty()) redaction.add(file->prompts.redact);
    // A task's id does not say which tool it is of.
    if (method.starts_with("tasks/")) redaction.add(file->every_redaction);
  }
  return redaction;
}

}  // namespace callgate::gate
