#include "callgate/mcp/message.h"

#include <fmt/format.h>

#include <array>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/outline.h"

namespace callgate::mcp {
namespace {

using json::Type;
using Keys = std::span<const std::string_view>;

[[gnu::cold]] Error invalid(std::string message) {
  return {400, kInvalidRequest, std::move(message)};
}
[[gnu::cold]] Error bad_params(std::string message) {
  return {400, kInvalidParams, std::move(message)};
}

Error explain(const json::Reading& reading) {
  switch (reading.fault) {
    case json::Fault::encoding:
      return {400, kParseError, "the message is not valid UTF-8; encode it as UTF-8"};
    case json::Fault::too_deep:
      return invalid(fmt::format("the message nests more than {} deep; flatten it", json::kMaxDepth));
    case json::Fault::duplicate_key:
      return invalid(
          fmt::format("the key {} appears twice in one object; send it once", text::quote(reading.repeated)));
    default: return {400, kParseError, "the message is not JSON; send one JSON value and nothing after it"};
  }
}

/// Go servers match keys without regard to case, and would read what was not judged.
std::optional<Error> check_spelling(json::Value object, Keys real_keys) {
  for (const json::Member member : object.members()) {
    if (text::is_among(member.key, real_keys)) continue;
    for (const auto real : real_keys) {
      if (text::equal_ignoring_case(member.key, real)) {
        return invalid(fmt::format("the key {} differs from \"{}\" only by case; spell it exactly",
                                   text::quote(member.key), real));
      }
    }
  }
  return std::nullopt;
}

std::optional<Error> check_gated(const Message& message) {
  static constexpr std::array<std::string_view, 1> kMeta{"_meta"};
  static constexpr std::array<std::string_view, 1> kVersion{kVersionKey};
  if (!message.id) return invalid(fmt::format("{} is a request; give it an id", text::quote(message.method)));
  const json::Value params = message.params;
  if (params.given() && !params.is(Type::object)) return bad_params("\"params\" must be an object");
  if (auto error = check_spelling(params, message.info->keys)) return error;
  if (auto error = check_spelling(params, kMeta)) return error;
  if (auto error = check_spelling(params["_meta"], kVersion)) return error;
  if (message.info->name_key != "name") return std::nullopt;
  if (!params["name"].is(Type::string)) return bad_params("\"params.name\" must be a string");
  if (params["arguments"].given() && !params["arguments"].is(Type::object)) {
    return bad_params("\"params.arguments\" must be an object, or be left out");
  }
  return std::nullopt;
}

std::optional<Error> read_envelope(json::Value root, Message& message) {
  static constexpr std::array<std::string_view, 6> kEnvelope{"jsonrpc", "id",     "method",
                                                             "params",  "result", "error"};
  if (root.is(Type::array)) return invalid("batches are not accepted; send each message on its own");
  if (!root.is(Type::object)) return invalid("a message must be a JSON object");
  if (auto error = check_spelling(root, kEnvelope)) return error;
  if (root["jsonrpc"].string() != "2.0") return invalid(R"(a message needs "jsonrpc": "2.0")");

  const json::Value method = root["method"];
  const bool has_result = root["result"].exists();
  const bool has_error = root["error"].exists();
  if (static_cast<int>(method.exists()) + static_cast<int>(has_result) + static_cast<int>(has_error) != 1) {
    return invalid(R"(a message needs exactly one of "method", "result" and "error")");
  }
  // Only an error may answer a request whose id could not be read.
  if (!message.id && (has_error ? root["id"].given() : root["id"].exists() || has_result)) {
    return invalid(fmt::format("\"id\" must be a string or a number, of at most {} bytes", Id::kMaxSize));
  }
  if (!method.exists()) {
    message.kind = Kind::response;
    message.result = root["result"];
    return std::nullopt;
  }
  if (!method.is(Type::string)) return invalid("\"method\" must be a string");
  message.kind = message.id ? Kind::request : Kind::notification;
  message.method = method.string();
  message.info = &look_up_method(message.method);
  message.params = root["params"];
  message.version = message.params["_meta"][kVersionKey].string();
  if (message.is(Method::unknown) && imitates_gated_method(message.method)) {
    return invalid(
        fmt::format("the method {} differs from a real one only by case or white space; spell it exactly",
                    text::quote(message.method)));
  }
  return message.info->gated ? check_gated(message) : std::nullopt;
}

Id read_id(json::Value id, std::string_view text) {
  if (!id.given()) return {};
  // An ordinary integer has one spelling, which saves a scan of the text.
  if (id.is(Type::number) && id.node().form == json::Form::integer) {
    return Id::from_integer(id.node().integer);
  }
  return Id::from_text(json::find_span(text, {"id"}));
}

}  // namespace

Message read_message(json::Reader& reader, json::Source source) {
  const std::string_view text = source.text;
  Message message;
  const json::Reading reading = reader.read(source);
  if (reading.fault != json::Fault::none) {
    message.error = explain(reading);
    if (message.error->code != kParseError) message.id = Outline::of(text).request_id();
    return message;
  }
  message.id = read_id(reading.root["id"], text);
  message.error = read_envelope(reading.root, message);
  // A response's id is the server's, so an error under it would answer some other request of the client's.
  const json::Value root = reading.root;
  if (message.error && !root["method"].exists() && (root["result"].exists() || root["error"].exists()))
    message.id = {};
  return message;
}

}  // namespace callgate::mcp
